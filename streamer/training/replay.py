"""A model's scores for a file, as annotation gives them, from descriptors that are already there."""

from collections.abc import Iterator

from streamer.arrays import Array
from streamer.media.second import Second
from streamer.model.evidence import subject_views
from streamer.model.model import Model
from streamer.model.scoring import Scoring, Window
from streamer.model.subjects import ACTIVITY
from streamer.model.windows import windows
from streamer.training.features import FileFeatures
from streamer.views.base import View


def views_to_replay(model: Model) -> dict[str, View]:
    """What `replay` needs described, by each view's key."""
    finders = subject_views([model])
    return {view.key: view for view in [*model.views.values(), *[ACTIVITY] * bool(finders), *finders]}


def replay(model: Model, described: FileFeatures) -> Iterator[tuple[Window, range]]:
    """Each window as soon as it is scored, with the numbers of the seconds that it stands for."""

    def describe(view: View, second: Second) -> Array | None:
        return described.descriptors[view.key][int(second.start)]

    scoring = Scoring([model], describe)
    standing_for = (seconds for _, seconds in windows(len(described.ends)))
    for number, end in enumerate(described.ends.tolist()):
        if window := scoring.push(Second(float(number), end)):
            yield window, next(standing_for)
    if window := scoring.finish():
        yield window, next(standing_for)
