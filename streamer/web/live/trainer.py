"""The Train button: trains in the background, and switches the running cameras between the models."""

import asyncio
import contextlib
import logging
import time
from dataclasses import dataclass, replace
from typing import Any

from streamer import workers
from streamer.errors import StreamerError, UsageError
from streamer.names import without_sense
from streamer.pipeline.job import Job
from streamer.pipeline.pipeline import Pipeline
from streamer.training.labels import read_labels
from streamer.web.live.labelling import Labeller
from streamer.web.live.labels_file import SavedLabel
from streamer.web.live.retraining import NO_MODEL, Retrained, retrain
from streamer.web.recording import uncorrectable

log = logging.getLogger(__name__)

MOST_MARKS = 200


@dataclass(frozen=True)
class Round:
    result: Retrained
    labels_version: str
    concepts: list[dict[str, Any]]
    """Before and after, as static/training.js shows it."""


class Trainer:
    """Every round learns all the labels from the models that the run began with, so a removed label is unlearnt.

    Round 0 stands for those models. It is used from the server's event loop alone.
    """

    def __init__(self, labeller: Labeller, job: Job) -> None:
        self._labeller = labeller
        self._pipelines = {file.name: job.pipeline for file in job.files} | job.cameras
        scoring = {name: one for name, one in job.cameras.items() if one.header.thresholds}
        self._cameras = {name: one for name, one in scoring.items() if name not in job.recordings}
        self._rounds: list[Round] = []
        self._in_use = 0
        self._task: asyncio.Task[None] | None = None
        self._doing = self._problem = ""
        self._began = 0.0

    @property
    def bases(self) -> dict[str, str]:
        """What `--base` is for each source."""
        return {name: _stack(one)[-1] for name, one in self._pipelines.items() if one.settings.models}

    def for_page(self) -> dict[str, Any]:
        version = self._labeller.file.version
        rounds = [
            {
                "models": list(map(str, one.result.files.values())),
                "outdated": one.labels_version != version,
                "concepts": one.concepts if number in (self._in_use, len(self._rounds)) else None,
            }
            for number, one in enumerate(self._rounds, 1)
        ]
        return {
            "doing": self._doing,
            "seconds": round(time.monotonic() - self._began) if self._doing else 0,
            "problem": self._problem,
            "cameras": len(self._cameras),
            "rounds": rounds,
            "inUse": self._in_use,
        }

    def train(self) -> None:
        """Begin a round, unless one is under way."""
        self._begin("training", None)

    def use(self, number: int) -> None:
        if not 0 <= number <= len(self._rounds):
            raise UsageError(f"there is no round {number}")
        if self._doing:
            raise UsageError(f"it is still {self._doing}")
        self._begin("switching", number)

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await self._task

    def _begin(self, doing: str, number: int | None) -> None:
        if not self._doing:
            self._doing, self._problem, self._began = doing, "", time.monotonic()
            self._task = asyncio.create_task(self._work(number))

    async def _work(self, number: int | None) -> None:
        try:
            if number is None:
                self._rounds.append(await self._train())
                self._doing, number = "switching", len(self._rounds)
            for pipeline, successor in (await asyncio.to_thread(self._load, number)).items():
                pipeline.in_use = successor
            self._in_use = number
        except Exception as error:  # whatever it is, the cameras go on as they were
            expected = isinstance(error, StreamerError | OSError)
            self._problem = str(error) if expected else f"internal error: {type(error).__name__}: {error}"
            log.warning("%s failed: %s", self._doing, self._problem)
        finally:
            self._doing = ""

    async def _train(self) -> Round:
        file, pipelines = self._labeller.file, list(self._pipelines.values())
        version = file.version
        rows, labels = await asyncio.to_thread(lambda: (read_labels(file.path), file.read()))
        stacks = list(dict.fromkeys(map(_stack, pipelines)))
        fixed = {without_sense(name) for one in pipelines for name in uncorrectable(one.header)}
        output = file.path.parent / "models" / time.strftime("taught-%Y%m%d-%H%M%S.model")
        with workers.executor(workers=1) as pool:
            result = await asyncio.wrap_future(pool.submit(retrain, rows, stacks, fixed, output, pipelines[0].settings))
        log.info("trained %s", ", ".join(map(str, result.files.values())))
        return Round(result, version, [self._outcome(name, result, labels) for name in result.notes])

    def _outcome(self, concept: str, result: Retrained, labels: list[SavedLabel]) -> dict[str, Any]:
        note = result.notes[concept]
        by_span = {
            (one.media.name, one.label.start, one.label.end, one.label.present): one
            for one in labels
            if without_sense(one.label.concept) == concept
        }

        def mark(span: dict[str, Any]) -> dict[str, Any]:
            saved = by_span.get((span["file"], span["start"], span["end"], span["present"]))
            return span | {"label": saved and self._labeller.for_page(saved)}

        spans = note.get("spans", [])
        return {
            "concept": concept,
            "new": concept in result.new_concepts,
            "remarks": list(filter(None, [note["advice"], *note["findings"]])),
            "total": len(spans),
            "rightBefore": sum(bool(span["was_right"]) for span in spans),
            "rightAfter": sum(span["right"] for span in spans),
            "marks": list(map(mark, sorted(spans, key=lambda span: span["right"])[:MOST_MARKS])),
        }

    def _load(self, number: int) -> dict[Pipeline, Pipeline]:
        """What each camera's pipeline is to go on with. All are ready before any camera changes."""
        pipelines = set(self._cameras.values())
        if not number:
            return {one: one for one in pipelines}
        return {one: _successor(one, self._rounds[number - 1].result) for one in pipelines}


def _stack(pipeline: Pipeline) -> tuple[str, ...]:
    return tuple(map(str, pipeline.settings.models)) or (NO_MODEL,)


def _successor(pipeline: Pipeline, result: Retrained) -> Pipeline:
    settings = pipeline.settings
    models = tuple(filter(None, (result.files.get(base, base) for base in _stack(pipeline))))
    concepts = settings.concepts and (*settings.concepts, *result.new_concepts)
    successor = Pipeline(replace(settings, model=models, concepts=concepts), pipeline.run)
    successor.warm_up()
    return successor
