"""The settings that hold shapes: zones, lines and ignored polygons, in all the forms that users may give them."""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Annotated, Any

from streamer.config.schema import Form, number
from streamer.config.shapes import Line, Points, Polygon
from streamer.errors import UsageError
from streamer.names import slug

MOST_SHAPES, LONGEST_NAME = 64, 64
Coordinates = tuple[tuple[float, float], ...]
NamedShapes = str | Iterable[str] | Mapping[str, Points]


def _polygon(written: Any) -> list[list[float]]:
    return [list(point) for point in Polygon.parse(written).points]


def _line(written: Any) -> list[list[float]]:
    line = Line.parse(written)
    return [list(line.start), list(line.end)]


def _named(kind: str, example: str, parse: Callable[[Any], list[list[float]]]) -> Form:
    def prepare(given: Any) -> dict[str, list[list[float]]]:
        if isinstance(given, Mapping):
            entries = list(given.items())
        else:
            entries = [str.rpartition(entry, "=")[::2] for entry in ([given] if isinstance(given, str) else given)]
        shapes = {}
        for label, written in _few(kind, entries):
            if not 0 < len(name := slug(label)) <= LONGEST_NAME:
                raise UsageError(f"a {kind} needs a name of 1 to {LONGEST_NAME} letters or digits, as in {example!r}")
            if name in shapes:
                raise UsageError(f"two {kind}s are called {name!r}")
            with _blaming(f"{kind} {name!r}"):
                shapes[name] = parse(_lists(written))
        return shapes

    return Form(f"names with their points, such as {example!r}", prepare)


def _ignored(given: Any) -> list[list[list[float]]]:
    given = _lists(given)
    is_one = isinstance(given, str) or (given and (_is_numbers(given) or all(_is_numbers(one, 2) for one in given)))
    with _blaming("ignore"):
        shapes = _few("ignored shape", [given] if is_one else list(given))
        return [_polygon(_corners(one) if _is_numbers(one) else one) for one in shapes]


def _corners(rectangle: list[Any]) -> list[list[float]]:
    if len(rectangle) == 4:
        left, top, right, bottom = map(number, rectangle)
        if left < right and top < bottom:
            return [[left, top], [right, top], [right, bottom], [left, bottom]]
    raise UsageError("a rectangle is [left, top, right, bottom] in fractions of the picture, such as [0, 0, 1, 0.1]")


def _is_numbers(given: Any, count: int | None = None) -> bool:
    def is_number(value: Any) -> bool:
        return isinstance(value, int | float) or (isinstance(value, str) and bool(re.fullmatch(r" *[\d.,]+ *", value)))

    return isinstance(given, list) and all(map(is_number, given)) and count in (None, len(given))


def _lists(given: Any) -> Any:
    """Tuples and NumPy's arrays as lists."""
    given = given.tolist() if hasattr(given, "tolist") else given
    return list(map(_lists, given)) if isinstance(given, list | tuple) else given


def _few(kind: str, shapes: list[Any]) -> list[Any]:
    if len(shapes) > MOST_SHAPES:
        raise UsageError(f"a source has at most {MOST_SHAPES} {kind}s, not {len(shapes)}")
    return shapes


@contextlib.contextmanager
def _blaming(setting: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{setting}: {error}") from None


Zones = Annotated[dict[str, Coordinates], _named("zone", "porch=0.1,0.5 0.6,0.5 0.6,1 0.1,1", _polygon)]
Lines = Annotated[dict[str, Coordinates], _named("line", "gate=0.5,0 0.5,1", _line)]
Ignored = Annotated[
    tuple[Coordinates, ...],
    Form("polygons such as '0,0 1,0 1,0.1 0,0.1', or a list of [left, top, right, bottom]", _ignored),
]
