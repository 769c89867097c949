"""Vosk's models: a folder of the user's, or a small one that is downloaded by its language."""

import contextlib
import functools
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from streamer.errors import ModelError, import_extra, unknown
from streamer.files import cache_folder
from streamer.networks.downloads import Download

SILENT = -2  # Kaldi's log level for errors alone


def _small(name: str, megabytes: int, sha256: str) -> Download:
    stem = f"vosk-model-small-{name}"
    return Download(
        f"{stem}.zip", f"https://alphacephei.com/vosk/models/{stem}.zip", sha256, megabytes, option=f"--speech {stem}"
    )


KNOWN = {
    "de": _small("de-0.15", 46, "b7e53c90b1f0a38456f4cd62b366ecd58803cd97cd42b06438e2c131713d5e43"),
    "en": _small("en-us-0.15", 41, "30f26242c4eb449f948e42cb302dd7a686cb29a3423a8367f99ff41780942498"),
    "es": _small("es-0.42", 40, "09b239888f633ef2f0b4e09736e3d9936acfd810bc65d53fad45261762c6511f"),
    "fr": _small("fr-0.22", 42, "cabf6180e177eb9b3a9a9d43a437bd5e549f3a7d09525e5d69a3fed787be12ad"),
    "it": _small("it-0.22", 50, "9ec65e75861d1c6c2e457cccd932705340dcdf233f5b239f00733b4de0bf3267"),
    "pt": _small("pt-0.3", 32, "6e1ce909032e1afa7a88e68a3d628ecafff302bdf195befab308826c395e93b7"),
    "ru": _small("ru-0.22", 46, "961d5ff98a17f4aa6de69864d0aa71fa5bac682301d2b5d17a3f24c5c99a46d4"),
    "zh": _small("cn-0.22", 44, "3af8b0e7e0f835ae9d414ce5df580237a3cfb08d586c9fbbb0f7ff29ad5b14ba"),
}


def open_model(name: str | Path, *, offline: bool) -> Any:
    """The `vosk.Model` of a language, a model's name or a folder. Sources share it."""
    import_extra("vosk", "speech")
    return _load(model_folder(name, offline=offline).resolve())


def model_folder(name: str | Path, *, offline: bool) -> Path:
    """The folder that holds a model's files, after downloading it if it is a known one."""
    folder = Path(name).expanduser()
    if folder.is_dir() and (found := _model_in(folder)):
        return found
    known = KNOWN | {"en-us": KNOWN["en"]} | {Path(download.name).stem: download for download in KNOWN.values()}
    if download := known.get(str(name).lower()):
        return _unpacked(download, offline)
    if folder.is_dir():
        raise ModelError(f"{folder} holds no Vosk model: it has no am/final.mdl")
    if folder.exists():
        raise ModelError(f"{folder} is a file; unpack the Vosk model and name its folder")
    if len(folder.parts) > 1:
        raise ModelError(f"{folder}: no such folder")
    raise ModelError(
        f"{unknown('speech model', str(name), KNOWN)} (or unpack any from "
        "https://alphacephei.com/vosk/models and name its folder)"
    )


def _model_in(folder: Path) -> Path | None:
    """Unpacking often leaves the model one folder down."""
    places = [folder, *sorted(folder.glob("*/"))]
    models = [place for place in places if (place / "am/final.mdl").is_file() or (place / "final.mdl").is_file()]
    return models[0] if len(models) == 1 or folder in models else None


def _unpacked(download: Download, offline: bool) -> Path:
    folder = cache_folder("speech") / Path(download.name).stem
    if not folder.is_dir():
        path = download.fetch(offline=offline)
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory(dir=folder.parent) as partial:
                archive.extractall(partial)
                (Path(partial) / folder.name).rename(folder)
        except OSError as error:
            if not folder.is_dir():  # else another process was quicker
                raise ModelError(f"cannot unpack {path.name} into {folder.parent} ({error.strerror})") from None
    return folder


@functools.cache
def _load(folder: Path) -> Any:
    import vosk

    class Lasting(vosk.Model):
        def __del__(self) -> None:
            """It lives until Python exits, when Vosk's own destructor finds its library gone and prints a traceback."""

    vosk.SetLogLevel(SILENT)
    try:
        if str(folder).isascii():
            return Lasting(str(folder))
        with contextlib.chdir(folder):  # on Windows, Kaldi cannot open such a path
            return Lasting(".")
    except Exception:  # Vosk raises nothing more exact
        raise ModelError(f"{folder}: Vosk cannot load this model; it is damaged or incomplete") from None
