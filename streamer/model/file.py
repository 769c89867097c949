"""The model file: a ZIP archive of model.json and .npy arrays. Reading one runs no code from it."""

import hashlib
import io
import json
import math
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from streamer.arrays import Array
from streamer.errors import ModelError, unknown
from streamer.files import replacing
from streamer.model.model import Model
from streamer.model.terms import Terms, terms_of_views
from streamer.serialization import from_json, to_json

ModelChoice = str | Path | Model

FORMAT = 1
SUFFIX = ".model"
MAX_FILE_BYTES = 1 << 30
MAX_UNPACKED_BYTES = 2 << 30
MAX_JSON_BYTES = 64 << 20

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the models inside the package, and a checkout beside it.
SHIPPED = _PACKAGE / "model/shipped" if (_PACKAGE / "model/shipped").is_dir() else _PACKAGE.parent / "models"


def shipped_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED.glob(f"*{SUFFIX}"))}


def find_model(name: str | Path) -> Path:
    """The file of a shipped model's name, or of a path."""
    shipped = shipped_models()
    if isinstance(name, str) and name.lower() in shipped:
        return shipped[name.lower()]
    if Path(name).is_file():
        return Path(name)
    if Path(name).suffix or len(Path(name).parts) > 1:
        raise ModelError(f"{name}: no such model file")
    raise ModelError(unknown("model", str(name), shipped))


def save_model(model: Model, path: str | Path) -> None:
    """Write `model`. An earlier file at `path` stays whole until the new one is complete."""
    arrays: dict[str, bytes] = {}

    def store(array: Array) -> str:
        np.save(buffer := io.BytesIO(), np.ascontiguousarray(array), allow_pickle=False)
        # Named by content, so that arrays that several concepts share are stored once.
        name = hashlib.sha256(buffer.getvalue()).hexdigest()[:20] + ".npy"
        arrays[name] = buffer.getvalue()
        return name

    description = json.dumps({"format": FORMAT, "model": to_json(model, store)}, indent=1, allow_nan=False)
    with replacing(Path(path)) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, content in {"model.json": description.encode(), **arrays}.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)  # undated, so rebuilds are equal


def load_model(name: str | Path) -> Model:
    """Read a shipped model by its name, or any model by its path."""
    path = find_model(name)
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ModelError(f"the file is over the limit of {MAX_FILE_BYTES >> 30} GiB")
        with zipfile.ZipFile(path) as archive:
            return _read(archive)
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None
    except Exception as error:  # a damaged archive can fail in any of zipfile, zlib, json, numpy or a constructor
        cause = str(error).partition("\n")[0][:200]
        raise ModelError(f"{path}: not a streamer model, or a damaged one ({cause})") from None


def _read(archive: zipfile.ZipFile) -> Model:
    unpacked = sum(entry.file_size for entry in archive.infolist())
    if unpacked > MAX_UNPACKED_BYTES or archive.getinfo("model.json").file_size > MAX_JSON_BYTES:
        raise ModelError(
            f"it unpacks past the limit of {MAX_UNPACKED_BYTES >> 30} GiB ({MAX_JSON_BYTES >> 20} MiB JSON)"
        )
    description = json.loads(archive.read("model.json"), parse_constant=_refuse_constant)
    if description["format"] > FORMAT:
        raise ModelError(f"made by a newer release of streamer (format {description['format']}); upgrade to open it")
    arrays = {name: _array(archive.read(name)) for name in archive.namelist() if name.endswith(".npy")}
    model = from_json(description["model"], arrays.__getitem__)
    if not isinstance(model, Model) or not any(concept.voters for concept in model.concepts.values()):
        raise ValueError("it knows no concept")
    return model if "terms" in description["model"] else replace(model, terms=_unrecorded_terms(model))


def _unrecorded_terms(model: Model) -> Terms:
    """Before models recorded their terms, `train` took negatives and its music detector from research data."""
    had_negatives = {"picture.dino", "picture.mobilenet", "sound.spectrogram", "yamnet"}
    if model.music or "base" in model.about or any(view.kind in had_negatives for view in model.views.values()):
        return "research"
    return terms_of_views(model.views.values())


def _array(content: bytes) -> Array:
    # np.load would allocate whatever size the header claims before finding that the data is not there.
    np.lib.format.read_magic(file := io.BytesIO(content))
    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    array = np.frombuffer(content, dtype, math.prod(shape), file.tell()).reshape(shape).copy()
    if dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError("an array holds values that are not numbers")
    return array


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a number")
