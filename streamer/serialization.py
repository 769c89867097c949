"""The serializable dataclasses that a model is made of, and their form as JSON and arrays."""

import dataclasses
import functools
import importlib
import types
import typing
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from streamer.arrays import Array
from streamer.errors import ModelError, UsageError

# The kinds that saved models name, by the module that defines each. A module is imported when a model first needs it.
_BUILT_IN = {
    "model.concept": ("concept", "voter"),
    "model.memory": ("mark", "memory", "span", "summary"),
    "model.model": ("cascade", "model"),
    "model.patch_matcher": ("patch_matcher",),
    "model.scorers": ("corrected", "intersection", "linear", "quadratic", "rbf"),
    "model.subjects": ("subjects.detected", "subjects.moving"),
    "phrases.bank": ("phrases.bank", "phrases.book"),
    "phrases.scores": ("phrases.best", "phrases.matches", "phrases.matches_in_crops", "phrases.phrase"),
    "phrases.subjects": ("phrases.subjects",),
    "phrases.whole": ("picture.image_text",),
    "views.activity": ("activity", "activity.amount"),
    "views.base": ("mean",),
    "views.convolution": ("convolution", "convolution.layer"),
    "views.corners": ("corners",),
    "views.gabor": ("gabor",),
    "views.keywords": ("keywords",),
    "views.movement": ("movement",),
    "views.patches": ("middle", "picture.patches"),
    "views.picture": ("picture.dino", "picture.mobilenet"),
    "views.sift": ("sift",),
    "views.sound": ("sound.mfcc", "sound.spectrogram"),
    "views.supervector": ("supervector",),
    "views.text": ("text", "text.terms"),
    "views.words": ("words",),
    "views.yamnet": ("yamnet", "yamnet.peak", "yamnet.scores"),
}
BUILT_IN_KINDS = {kind: f"streamer.{module}" for module, kinds in _BUILT_IN.items() for kind in kinds}


class Serializable:
    """A dataclass that can be stored in a model file, under the `kind` given in its class statement.

    Fields hold None, booleans, numbers, strings, arrays, other parts, and tuples or string-keyed dicts of those.
    """

    kind: ClassVar[str]
    kinds: ClassVar[dict[str, type["Serializable"]]] = {}
    retired: ClassVar[tuple[str, ...]] = ()
    """Fields that earlier releases saved, and that no longer mean anything."""
    renamed: ClassVar[tuple[tuple[str, str], ...]] = ()
    """Fields that earlier releases saved under another name: the old one, then the new."""

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if kind is None:
            return
        earlier = Serializable.kinds.get(kind, cls)  # a notebook may run the same class statement again
        home = BUILT_IN_KINDS.get(kind, earlier.__module__)
        if (cls.__module__, cls.__qualname__) != (home, earlier.__qualname__):
            raise UsageError(f"the kind {kind!r} is taken by a class of {home}; give {cls.__name__} a kind of its own")
        cls.kind = kind
        Serializable.kinds[kind] = cls


def class_of(kind: str) -> type[Serializable]:
    if kind in BUILT_IN_KINDS:
        importlib.import_module(BUILT_IN_KINDS[kind])
    if kind not in Serializable.kinds:
        raise ModelError(
            f"it uses {kind!r}, which comes from a newer release of streamer or from a View class that is not imported"
        )
    return Serializable.kinds[kind]


def to_json(value: Any, store: Callable[[Array], str]) -> Any:
    """Turn `value` into plain JSON data. `store` keeps an array and returns its name."""
    if isinstance(value, Serializable) and dataclasses.is_dataclass(value):
        if "kind" not in vars(type(value)):  # it would pass for its parent
            name = type(value).__name__
            raise UsageError(f'{name} needs a kind of its own, as in: class {name}(View, kind="my-{name.lower()}")')
        fields = {field.name: to_json(getattr(value, field.name), store) for field in dataclasses.fields(value)}
        return {"$kind": value.kind, **fields}
    if isinstance(value, np.ndarray):
        return {"$array": store(value)}
    if isinstance(value, Mapping):
        return {key: to_json(item, store) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [to_json(item, store) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def from_json(data: Any, fetch: Callable[[str], Array]) -> Any:
    """Undo `to_json`. `fetch` gives the array of a name."""
    if isinstance(data, list):
        return tuple(from_json(item, fetch) for item in data)
    if not isinstance(data, dict):
        return data
    if "$array" in data:
        return fetch(data["$array"])
    fields = {key: from_json(item, fetch) for key, item in data.items() if key != "$kind"}
    if "$kind" not in data:
        return fields
    part = class_of(data["$kind"])
    fields = {dict(part.renamed).get(name, name): value for name, value in fields.items()}
    for name, annotation in _field_types(part).items():
        if name in fields and not _fits(fields[name], annotation):
            raise ValueError(f"{name!r} of a {part.kind} is of the wrong type")
    return part(**{name: value for name, value in fields.items() if name not in part.retired})


_field_types: Callable[[Any], dict[str, Any]] = functools.cache(typing.get_type_hints)


def _fits(value: Any, annotation: Any) -> bool:
    origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        return any(_fits(value, choice) for choice in arguments)
    if origin is typing.Literal:
        return isinstance(value, str | int) and value in arguments
    if origin is tuple and arguments and isinstance(value, tuple):
        expected = arguments[:1] * len(value) if arguments[-1] is ... else arguments
        return len(expected) == len(value) and all(map(_fits, value, expected))
    if origin in (Mapping, dict) and arguments and isinstance(value, dict):
        return all(_fits(item, arguments[1]) for item in value.values())
    if annotation == Array:
        return isinstance(value, np.ndarray)
    if origin in (int, float):
        return type(value) in (int, origin)
    return origin is Any or not isinstance(origin, type) or isinstance(value, origin)
