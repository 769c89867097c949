"""Which concepts of which models a run looks for, and so which views have to run."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence

from streamer.errors import UsageError, unknown
from streamer.model.concept import SENSES, Concept
from streamer.model.model import Model
from streamer.names import sensed, slug, without_sense

HOW_TO_ADD = " (--find looks for anything that you can name, and `streamer train` learns it from your own clips)"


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
    A name such as "dog:heard" makes a concept of its own from the voters of that sense.
    A concept's threshold is its own in `thresholds`, or that of its plain name, or the one named "".
    """
    owners = {name: model for model in models for name in model.concepts}
    offered = [(besides, name) for name in besides.concepts] if besides else []
    offered += [(model, name) for model in models for name in model.concepts if owners[name] is model]
    known = {name for _, name in offered}
    known |= {f"{name}:{sense}" for model, name in offered for sense in _senses(model.concepts[name])}
    wanted = known_concepts(concepts, known, HOW_TO_ADD) if concepts else list(owners)
    given = dict(thresholds or {})
    general = given.pop("", None)
    given = dict(zip(known_concepts(given, known), given.values(), strict=True))
    for name in given:
        if name not in wanted and without_sense(name) in wanted:
            raise UsageError(f"{name!r} has a threshold, but is not looked for by itself; add it to --concepts")

    selected = []
    for model in [besides, *models] if besides else models:
        kept = {}
        for plain in (name for owner, name in offered if owner is model):
            asked = [name for name in wanted if plain in (name, without_sense(name))]
            for name in [plain, *asked] if model is besides else asked:
                if (concept := _by_sense(model.concepts[plain], name[len(plain) + 1 :])) is None:
                    continue
                concept = _voting(concept, model, without_motion)
                threshold = given.get(name, given.get(plain, concept.threshold if general is None else general))
                if concept.voters:
                    kept[name] = dataclasses.replace(concept, threshold=threshold)
                elif concepts:
                    raise UsageError(f"{name!r} is judged by motion, which --fast leaves out")
        if kept:
            selected.append(_only(model, kept))
    if not selected:
        raise UsageError("no concept is left to look for" + ("; --fast leaves out motion" if without_motion else ""))
    return selected


def known_concepts(names: Collection[str], known: Collection[str], advice: str = "") -> list[str]:
    """The slugs of `names`, with their senses, all of which must be `known`."""
    found = [slug(name) if sensed(name) not in known else sensed(name) for name in names]
    for name, one in zip(names, found, strict=True):
        if one in known:
            continue
        plain = slug(name.partition(":")[0])
        if forms := sorted(other for other in known if without_sense(other) == plain):
            raise UsageError(f"there is no {name.strip()!r} here; choose from {', '.join(forms)}")
        raise UsageError(unknown("concept", name.partition(":")[0], set(map(without_sense, known))) + advice)
    return found


def _senses(concept: Concept) -> set[str]:
    return {SENSES[voter.medium] for voter in concept.voters.values() if voter.weight > 0}


def _by_sense(concept: Concept, sense: str) -> Concept | None:
    """All of `concept` if no sense is named, and None if it lacks that one."""
    if not sense:
        return concept
    if sense not in _senses(concept):
        return None
    voters = {name: voter for name, voter in concept.voters.items() if SENSES[voter.medium] == sense}
    return dataclasses.replace(concept, voters=voters, music_discount=concept.music_discount * (sense == "heard"))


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
