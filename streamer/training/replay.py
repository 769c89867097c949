"""A model's scores for a file, as annotation gives them, from descriptors that are already there."""

from collections.abc import Iterator
from itertools import chain, repeat
from pathlib import Path

from streamer.arrays import Array
from streamer.media.second import DecodeRequirements, Second
from streamer.model.closeup import subject_of
from streamer.model.model import Model
from streamer.model.scoring import MOVEMENT, Scoring, Window
from streamer.model.windows import windows
from streamer.networks.network import Runtime
from streamer.training.features import FeatureRequest, FileFeatures, UnbrokenSource
from streamer.views.base import View
from streamer.views.extraction import FeatureExtractor


def views_to_replay(model: Model) -> dict[str, View]:
    """What `replay` needs described, by each view's key."""
    closeups = any(concept.small for concept in model.concepts.values())
    return {view.key: view for view in [*model.views.values(), *[MOVEMENT] * closeups]}


def replay(model: Model, path: Path, described: FileFeatures, runtime: Runtime) -> Iterator[tuple[Window, range]]:
    """Each window as soon as it is scored, with the numbers of the seconds that it stands for."""

    def describe(view: View, second: Second) -> Array | None:
        return described.descriptors[view.key][int(second.start)]

    scoring = Scoring([model], describe, FeatureExtractor(runtime))
    standing_for = (seconds for _, seconds in windows(len(described.ends)))
    for second in _seconds(model, path, described):
        if window := scoring.push(second):
            yield window, next(standing_for)
    if window := scoring.finish():
        yield window, next(standing_for)


def _seconds(model: Model, path: Path, described: FileFeatures) -> Iterator[Second]:
    """Empty seconds, unless something moves: close-ups of that are cut from the pictures themselves."""
    closeups = any(concept.small for concept in model.concepts.values())
    moves = closeups and any(map(subject_of, described.descriptors[MOVEMENT.key]))
    pictures = (
        (second.picture for second in UnbrokenSource(FeatureRequest(path)).read(DecodeRequirements(picture=True)))
        if moves
        else ()
    )
    for (number, end), picture in zip(enumerate(described.ends.tolist()), chain(pictures, repeat(None)), strict=False):
        yield Second(float(number), end, picture=picture)
