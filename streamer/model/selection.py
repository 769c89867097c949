"""Which concepts of which models a run looks for, and so which views have to run."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence

from streamer.errors import UsageError, unknown
from streamer.model.concept import Concept
from streamer.model.model import Model
from streamer.names import slug


def select(
    models: Sequence[Model],
    *,
    besides: Model | None = None,
    concepts: Collection[str] | None = None,
    thresholds: Mapping[str, float] | None = None,
    without_motion: bool = False,
) -> list[Model]:
    """Cut `models` down to the wanted concepts and the views that those use. A later model's concept wins.

    All concepts of `besides` are kept, and displace none: such a concept is present when either model says so.
    The threshold named "" applies to every concept that has none of its own in `thresholds`.
    """
    owners = {name: model for model in models for name in model.concepts}
    known = {*owners, *(besides.concepts if besides else ())}
    wanted = known_concepts(concepts, known) if concepts else known
    given = dict(thresholds or {})
    general = given.pop("", None)
    given = dict(zip(known_concepts(given, known), given.values(), strict=True))

    selected = []
    for model in [besides, *models] if besides else models:
        kept = {}
        for name in (name for name in model.concepts if model is besides or (name in wanted and owners[name] is model)):
            concept = _voting(model.concepts[name], model, without_motion)
            threshold = given.get(name, concept.threshold if general is None else general)
            if concept.voters:
                kept[name] = dataclasses.replace(concept, threshold=threshold)
            elif concepts:
                raise UsageError(f"{name!r} is judged by motion, which --fast leaves out")
        if kept:
            selected.append(_only(model, kept))
    if not selected:
        raise UsageError("no concept is left to look for" + ("; --fast leaves out motion" if without_motion else ""))
    return selected


def known_concepts(names: Collection[str], known: Collection[str]) -> list[str]:
    """The slugs of `names`, all of which must be `known`."""
    for name in names:
        if slug(name) not in known:
            raise UsageError(unknown("concept", name, known))
    return [slug(name) for name in names]


def _voting(concept: Concept, model: Model, without_motion: bool) -> Concept:
    voters = {
        name: voter
        for name, voter in concept.voters.items()
        if not (without_motion and any(model.views[view].needs().frame_rates for view in voter.views))
        and voter.weight > 0
    }
    return dataclasses.replace(concept, voters=voters)


def _only(model: Model, concepts: dict[str, Concept]) -> Model:
    music = model.music if any(concept.music_discount for concept in concepts.values()) else None
    judged = [*concepts.values(), *([music] if music else [])]
    used = {view for concept in judged for voter in concept.voters.values() for view in voter.views}
    cascade = model.cascade if model.cascade and model.cascade.strong in used else None
    if cascade:
        used.add(cascade.cheap)
    views = {name: view for name, view in model.views.items() if name in used}
    return dataclasses.replace(model, views=views, concepts=concepts, cascade=cascade, music=music)
