"""The cameras of a run, from the command line and from TOML files."""

import dataclasses
import os
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from streamer.config.locations import Location, Recording, Stdin, is_cameras_file, is_stream, parse
from streamer.config.outputs import LIBRARY_SETTINGS, OutputSettings
from streamer.config.redaction import redact
from streamer.config.schema import Schema, Text, setting
from streamer.config.settings import Settings
from streamer.config.source_names import public_name
from streamer.errors import UsageError, unknown
from streamer.names import slug
from streamer.paths import MEDIA_SUFFIXES

MAX_FILE_BYTES = 1_000_000
MAX_CAMERAS = 256
SYNTAX_HINT = "put text in quotes ('single' ones if it holds a backslash), a point in decimals, and # before a remark"


@dataclass(frozen=True, kw_only=True)
class CameraSettings(Schema):
    """What only a cameras file can say. It can also hold the fields of Settings that are `per_camera`."""

    name: Text = setting(None, "The source's name in the records.", per_camera=True)
    url: Text = setting(None, "A stream, a device or a recording.", per_camera=True)
    certificate: Text = setting(None, "A PEM file with the camera's own certificate.", per_camera=True)


_SCHEMAS = {
    name: schema
    for schema in (Settings, CameraSettings)
    for name, field in schema.fields().items()
    if field.metadata["per_camera"]
}


@dataclass(frozen=True)
class Camera:
    name: str
    location: Location
    settings: Settings
    certificate: Path | None = None


def find_cameras(locations: Iterable[str], settings: Settings) -> list[Camera]:
    """The cameras that `locations` name, each under a name of its own. A file's settings win over `settings`."""
    cameras: dict[str, Camera] = {}
    for location in dict.fromkeys(locations):
        if is_cameras_file(location):
            for camera in read_cameras(Path(location).expanduser(), settings):
                if cameras.setdefault(camera.name, camera) is not camera:
                    raise UsageError(f"{location}: two cameras are called {camera.name!r}")
        else:
            name = plain = public_name(location)
            while name in cameras:  # addresses that differ only in their secrets
                name = f"{plain} ({sum(other.startswith(plain) for other in cameras) + 1})"
            cameras[name] = Camera(name, parse(location), settings)
    if len(cameras) > MAX_CAMERAS:
        raise UsageError(f"one run takes at most {MAX_CAMERAS} streams, not {len(cameras)}")
    if sum(camera.location == Stdin() for camera in cameras.values()) > 1:
        raise UsageError("standard input can be read only once")
    return list(cameras.values())


def read_cameras(path: Path, settings: Settings) -> list[Camera]:
    """Raises UsageError, naming the file, the camera and the setting."""
    try:
        shared = _keyed(_load(path))
        tables = shared.pop("camera", None) or shared.pop("cameras", None)
        if isinstance(tables, dict) and all(isinstance(table, dict) for table in tables.values()):
            tables = [{"name": name} | table for name, table in tables.items()]
        if not isinstance(tables, list) or not tables or not all(isinstance(table, dict) for table in tables):
            raise UsageError('each camera needs a line [[camera]], and below it name = "..." and url = "..."')
        defaults = _values({key: shared[key] for key in shared if key not in LIBRARY_SETTINGS}, path.parent)
        return [_camera(index, table, defaults, settings, path.parent) for index, table in enumerate(tables, 1)]
    except UsageError as error:
        problem = redact(str(error))
    raise UsageError(f"{path}: {problem}")


def with_library_of(locations: Iterable[str | Path], outputs: OutputSettings) -> OutputSettings:
    """`outputs`, and what cameras files say of the library where `outputs` are silent. Raises UsageError."""
    values: dict[str, Any] = {}
    for path in (Path(one).expanduser() for one in map(str, locations) if is_cameras_file(one)):
        try:
            for key, given in _keyed(_load(path)).items():
                if key in LIBRARY_SETTINGS and not getattr(outputs, key) and (value := outputs.convert(key, given)):
                    value = os.path.abspath(_path(path.parent, value)) if key == "library" else value
                    if values.setdefault(key, value) != value:
                        raise UsageError(f"{key} differs from that of another cameras file, and a run has one library")
        except UsageError as error:
            raise UsageError(f"{path}: {redact(str(error))}") from None
    outputs = dataclasses.replace(outputs, **values)
    for key in LIBRARY_SETTINGS:
        if getattr(outputs, key) and not outputs.library:
            raise UsageError(f"--{key.replace('_', '-')} needs --library")
    return outputs


def _load(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise UsageError(f"a cameras file holds at most {MAX_FILE_BYTES:,} bytes")
        return tomllib.loads(content.decode("utf-8-sig").replace("\N{NO-BREAK SPACE}", " "))
    except OSError as error:
        raise UsageError((error.strerror or "cannot be read").lower()) from None
    except UnicodeDecodeError:
        raise UsageError("it is not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"not valid TOML: {error}; {SYNTAX_HINT}") from None


def _camera(index: int, table: dict[str, Any], defaults: dict[str, Any], settings: Settings, folder: Path) -> Camera:
    label = f"camera {index}"
    try:
        own = _keyed(table)
        if isinstance(own.get("name"), str):
            label = f"camera {own['name'].strip()!r}"
        values = defaults | _values(own, folder)
        if "url" not in values:
            raise UsageError('it needs url = "..."')
        url, certificate = values.pop("url"), values.pop("certificate", None)
        name = public_name(values.pop("name", url))
        values["threshold"] = settings.threshold | defaults.get("threshold", {}) | values.get("threshold", {})
        return Camera(name, _location(folder, url), dataclasses.replace(settings, **values), certificate)
    except UsageError as error:
        raise UsageError(f"{label}: {error}") from None


def _location(folder: Path, url: str) -> Location:
    """Only what is plainly a file's name is taken for one, since a mistyped address may hold a password."""
    if is_stream(url) or re.search("[@?]", url):
        return parse(url)
    if os.path.isfile(path := _path(folder, url)):
        return Recording(path)
    if path.suffix.lower() in MEDIA_SUFFIXES:
        raise UsageError(f"no such recording: {path}")
    return parse(url)


def _keyed(table: dict[str, Any]) -> dict[str, Any]:
    keyed = {slug(key): value for key, value in table.items()}
    if len(keyed) < len(table):
        raise UsageError("a setting is given twice, in different spellings")
    return keyed


def _values(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    values = {}
    for key, value in table.items():
        if key not in _SCHEMAS:
            if key.startswith(("pass", "user")):
                raise UsageError(f"the {key} goes in the url, where ${{NAME}} stands for an environment variable")
            if key in LIBRARY_SETTINGS:
                raise UsageError(f"{key} is for all cameras, so it goes at the top of the file")
            raise UsageError(unknown("setting", key, [*_SCHEMAS, *LIBRARY_SETTINGS]))
        if (value := _SCHEMAS[key].convert(key, value.strip() if isinstance(value, str) else value)) is not None:
            values[key] = value
    if "model" in values:
        values["model"] = [_beside(folder, name) for name in values["model"]]
    if "speech" in values:
        values["speech"] = _beside(folder, values["speech"])
    if "detector" in values:
        values["detector"] = str(_path(folder, values["detector"]))
    if "certificate" in values:
        values["certificate"] = path = _path(folder, values["certificate"])
        if not path.is_file():
            raise UsageError(f"certificate: no such file: {path}")
    return values


def _path(folder: Path, name: str) -> Path:
    return folder / Path(name.replace("\\", "/")).expanduser()


def _beside(folder: Path, name: str) -> str:
    """A path counts from the cameras file's folder. A bare word that names no file there is a known model's name."""
    path = _path(folder, name)
    return str(path) if re.search(r"[/\\]|\.model$", name) or path.is_file() else name
