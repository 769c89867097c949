"""The pieces that a model is made of, and their form as JSON and arrays."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Part:
    """A dataclass that can be stored in a model file, under the `kind` given in its class statement.

    Fields hold None, booleans, numbers, strings, arrays, other parts, and tuples or string-keyed dicts of those.
    """

    kind: ClassVar[str]
    kinds: ClassVar[dict[str, type["Part"]]] = {}

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if kind is not None:
            cls.kind = kind
            Part.kinds[kind] = cls


def to_json(value: Any, store: Callable[[Array], str]) -> Any:
    """Turn `value` into plain JSON data. `store` keeps an array and returns its name."""
    if isinstance(value, Part) and dataclasses.is_dataclass(value):
        fields = {field.name: to_json(getattr(value, field.name), store) for field in dataclasses.fields(value)}
        return {"$kind": value.kind, **fields}
    if isinstance(value, np.ndarray):
        return {"$array": store(value)}
    if isinstance(value, Mapping):
        return {key: to_json(item, store) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [to_json(item, store) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def from_json(data: Any, fetch: Callable[[str], Array], find: Callable[[str], type[Part]]) -> Any:
    """Undo `to_json`. `fetch` gives the array of a name, and `find` the class of a kind."""
    if isinstance(data, list):
        return tuple(from_json(item, fetch, find) for item in data)
    if not isinstance(data, dict):
        return data
    if "$array" in data:
        return fetch(data["$array"])
    fields = {key: from_json(item, fetch, find) for key, item in data.items() if key != "$kind"}
    return find(data["$kind"])(**fields) if "$kind" in data else fields
