"""A model's scores for a file, as annotation gives them, from descriptors that are already there."""

from collections.abc import Iterator

from streamer.media.second import Second
from streamer.model.corrections import correction_views, occasional_views
from streamer.model.evidence import subject_views
from streamer.model.model import Model
from streamer.model.scoring import Scoring, Window
from streamer.model.subjects import ACTIVITY
from streamer.model.window_buffer import DescribeView
from streamer.model.windows import windows
from streamer.training.features import FileFeatures
from streamer.views.base import View


def views_to_replay(model: Model) -> dict[str, View]:
    """What `replay` needs described, by each view's key."""
    finders = subject_views([model])
    corrections = correction_views([model]) + occasional_views([model])
    return {view.key: view for view in [*model.views.values(), *[ACTIVITY] * bool(finders), *finders, *corrections]}


def describer(described: FileFeatures) -> DescribeView:
    return lambda view, second: described.descriptors[view.key][int(second.start)]


def replay(model: Model, described: FileFeatures) -> Iterator[tuple[Window, range]]:
    """Each window as soon as it is scored, with the numbers of the seconds that it stands for."""
    scoring = Scoring([model], describer(described))
    standing_for = (seconds for _, seconds in windows(len(described.ends)))
    for number, end in enumerate(described.ends.tolist()):
        if window := scoring.push(Second(float(number), end)):
            yield window, next(standing_for)
    if window := scoring.finish():
        yield window, next(standing_for)
