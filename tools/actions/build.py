"""Trains the `actions` model."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from streamer.model.concept import Concept
from streamer.model.model import Model
from streamer.model.selection import select
from streamer.training.labels import Row, concepts_of
from streamer.training.training import train
from streamer.views.catalog import VIEWS
from streamer.views.picture import Dino
from tools.actions.earning import earned_thresholds, out_of_fold_peaks
from tools.actions.examples import MOVES, action_rows, at_other_distances, frame_rows, in_spans, photo_rows, thing_rows

# Those that may ship. The other classes of the data are too poorly learnt, and only serve as negatives.
ACTIVITIES = {
    *("applying_makeup", "archery", "baby_crawling", "balance_beam", "band_marching", "basketball_dunk"),
    *("brushing_teeth", "clay_pottery_making", "cutting_in_kitchen", "dancing", "doing_aerobics", "kicking"),
    *("riding_mule", "using_segway", "wall_pushups"),
}
ABSENT_LOG_ODDS = -8.0


def build() -> Model:
    rows, names = training_rows(), sorted({*ACTIVITIES, *MOVES.values()})
    thresholds = earned_thresholds(rows, names, out_of_fold_peaks(rows, names, fit))
    [model] = select([fit(rows)], concepts=thresholds, thresholds=thresholds)
    notes = {name: model.about["concepts"][name] | {"threshold": thresholds[name]} for name in thresholds}
    return replace(model, name="actions", about={"concepts": notes}, terms="research")


def training_rows() -> list[Row]:
    return [row for row in [*action_rows(), *frame_rows(), *photo_rows(), *thing_rows()] if row.split != "test"]


def fit(rows: Sequence[Row]) -> Model:
    moves = set(MOVES.values())
    activities = set(concepts_of(rows)) - moves
    # Every move was filmed before one wall, in silence, so pictures and sound would learn only the place.
    videos = [row for row in rows if row.path.suffix == ".mp4"]
    first = train(_teaching([*videos, *at_other_distances(videos)], moves), views=["motion_words"])
    # One sum, so that music alone is not dancing where the picture shows none.
    model = train(
        _teaching(list(in_spans(rows)), activities),
        base=first,
        views={"picture_strong": Dino(), **{name: VIEWS[name] for name in ("motion_words", "spectrogram")}},
        fusion="sum",
    )
    notes = first.about["concepts"] | model.about["concepts"]
    concepts = {name: _needing_sight(concept) for name, concept in model.concepts.items()}
    return replace(model, concepts=concepts, about={"concepts": notes})


def _needing_sight(concept: Concept) -> Concept:
    """Sound helps to tell actions apart, but alone it takes any rustle for one. Without a picture, none is reported."""
    if "picture_strong" not in concept.voters:
        return concept
    blind = {voters: (0.0, ABSENT_LOG_ODDS) for voters in concept.calibration if "picture_strong" not in voters}
    return replace(concept, calibration={**concept.calibration, **blind})


def _teaching(rows: Sequence[Row], concepts: Collection[str]) -> list[Row]:
    """`rows`, in which only `concepts` are ever present."""
    return [
        replace(row, present={name: sense for name, sense in row.present.items() if name in concepts}) for row in rows
    ]
