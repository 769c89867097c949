"""How a group of settings is declared once, for Python, the command line and the cameras file.

A group is a dataclass. Each field's annotation says which values it takes, and `setting` says what it is for.
"""

import dataclasses
import functools
import inspect
import os
import re
import typing
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, NamedTuple, ParamSpec, Self, TypeVar

import msgspec

from streamer.errors import UsageError, unknown

_P = ParamSpec("_P")
_R = TypeVar("_R")
_F = TypeVar("_F", bound=Callable[..., Any])


class Form(NamedTuple):
    """Goes with a type in an annotation: how its values are described, and brought into shape before the check."""

    expected: str
    prepare: Callable[[Any], Any] = lambda value: value
    metavar: str | None = None


def setting(
    default: Any, help: str, metavar: str = "", *, per_camera: bool = False, short: str = "", envvar: str | None = None
) -> Any:
    metadata = {"help": help, "metavar": metavar, "per_camera": per_camera, "short": short, "envvar": envvar}
    return dataclasses.field(default_factory=lambda: default, metadata=metadata)


class Schema:
    """Base of a frozen dataclass whose fields are checked and converted. None stands for a field's default."""

    def __post_init__(self) -> None:
        for name in self.fields():
            object.__setattr__(self, name, self.convert(name, getattr(self, name)))

    @classmethod
    def fields(cls) -> dict[str, dataclasses.Field[Any]]:
        return {field.name: field for field in dataclasses.fields(cls)}  # type: ignore[arg-type]

    @classmethod
    def default(cls, name: str) -> Any:
        return cls.fields()[name].default_factory()  # type: ignore[operator]

    @classmethod
    def form(cls, name: str) -> Form:
        return _form_of(_annotations(cls)[name])

    @classmethod
    def help(cls, name: str) -> str:
        """With its choices, if it has any."""
        choices = cls.form(name).metavar
        return cls.fields()[name].metadata["help"] + (f" One of {choices}." if choices else "")

    @classmethod
    def select(cls, values: Mapping[str, Any]) -> Self:
        """From those of `values` that are its fields, such as a function's arguments."""
        return cls(**{name: values[name] for name in cls.fields() if name in values})

    @classmethod
    def convert(cls, name: str, value: Any) -> Any:
        if value is None and (value := cls.default(name)) is None:
            return None
        try:
            return msgspec.convert(cls.form(name).prepare(_plain(value)), _annotations(cls)[name], strict=False)
        except (TypeError, ValueError, OverflowError):  # msgspec's error is a ValueError
            quoted = f", not {value!r}" if re.fullmatch("[^:/@]{,40}", repr(value)) else ""  # never an address
            raise UsageError(f"{name} must be {cls.form(name).expected}{quoted}") from None


_annotations: Callable[[Any], dict[str, Any]] = functools.cache(
    functools.partial(typing.get_type_hints, include_extras=True)
)


def checked_keywords(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Makes a keyword that `function` lacks a UsageError that suggests the nearest one."""
    known = inspect.signature(function).parameters

    @functools.wraps(function)
    def checked(*arguments: _P.args, **keywords: _P.kwargs) -> _R:
        for name in keywords.keys() - known.keys():
            raise UsageError(unknown("setting", name, known))
        return function(*arguments, **keywords)

    return checked


def documented(*schemas: type[Schema]) -> Callable[[_F], _F]:
    """Adds to a function's docstring the help of each of its keywords that is a field of `schemas`."""

    def decorate(function: _F) -> _F:
        helps = {name: schema.help(name) for schema in schemas for name in schema.fields()}
        lines = [f"    {name}: {helps[name]}" for name in inspect.signature(function).parameters if name in helps]
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", "", "Keywords:", *lines])
        return function

    return decorate


def _form_of(annotation: Any) -> Form:
    """Of an annotated type, or of one that may also be None."""
    arguments = typing.get_args(annotation)
    return next((one for one in arguments if isinstance(one, Form)), None) or _form_of(arguments[0])


def _plain(value: Any) -> Any:
    """Paths as text, and NumPy's values as Python's."""
    return os.fspath(value) if isinstance(value, os.PathLike) else getattr(value, "tolist", lambda: value)()


def names(listed: str | Iterable[str]) -> list[str]:
    """The names in "dog, car" or in ["dog", "car"]."""
    joined = listed if isinstance(listed, str) else ",".join(listed)
    return [name.strip() for name in joined.replace(";", ",").split(",") if name.strip()]


def number(value: Any) -> float:
    """Also from text, with a decimal point or comma."""
    if isinstance(value, bool):
        raise TypeError
    return float(value.replace(",", ".") if isinstance(value, str) else value)


def text(value: Any) -> Any:
    if re.search("[\0-\x1f]", value):
        raise ValueError
    return value or None


def choice(*choices: str) -> Form:
    def prepare(value: Any) -> str:
        return choices[choices.index(str(value).strip().lower())]

    return Form(f"one of {', '.join(choices)}", prepare, "|".join(choices))


Flag = Annotated[bool, Form("true or false")]
Text = Annotated[str | None, Form("some text (in a cameras file, in 'single' quotes if it holds a backslash)", text)]
Names = Annotated[tuple[str, ...], Form('a list of names, such as ["person", "dog"]', names)]
Count = Annotated[int, msgspec.Meta(ge=1), Form("a whole number from 1 up")]
Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e300), Form("a number of seconds, zero or more", number)]
