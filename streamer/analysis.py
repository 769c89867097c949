"""One source's way from seconds to records. It knows nothing of threads, files or cameras."""

import contextlib
from collections.abc import Iterator

import numpy as np

from streamer.blas import one_blas_thread
from streamer.errors import ModelError
from streamer.events import records
from streamer.events.records import Record
from streamer.events.smoothing import Event, Smoother
from streamer.media.second import Gap, Outage, Second, decibels
from streamer.media.source import Facts, Item
from streamer.model.scoring import Score, Scoring, Window
from streamer.plan import Plan
from streamer.views.base import Describer


class Analysis:
    def __init__(self, plan: Plan, name: str, facts: Facts, *, live: bool) -> None:
        self.window: Window | None = None
        """The latest window."""
        self.reached = 0.0
        self._plan, self._name, self._facts, self._live = plan, name, facts, live
        self._numbers: dict[str, int] = {}
        self._events = self._samples = 0
        self._analysed = self._energy = 0.0
        self._begin_run()

    @property
    def open_events(self) -> dict[str, Event[Score]]:
        return {name: smoother.open for name, smoother in self._smoothers.items() if smoother.open}

    def header(self) -> Record:
        header = {"type": "source", "live": self._live, **self._plan.header(), **self._facts.media, "start": 0.0}
        (stamped,) = self._stamp([header])
        del stamped["start"]  # it was there to be given a clock time
        return stamped

    def push(self, item: Item) -> list[Record]:
        if isinstance(item, Second):
            return self._stamp(self._take_second(item))
        if isinstance(item, Gap):
            closing = self._end_run("gap")
            self.reached = item.end
            return self._stamp([*closing, records.gap_record(item.start, item.end, item.reason)])
        if isinstance(item, Outage):
            return self._stamp(self._end_run("gap"))
        if item["type"] == "status":
            item = item | {"open": [self._still_open(name, event) for name, event in self.open_events.items()]}
        return self._stamp([item])

    def finish(self, *, stopped: bool, problem: str | None) -> list[Record]:
        """Close the open events and sum up. `problem` says why the source was not fully read."""
        closing = self._end_run("stopped" if stopped or problem else "ended")
        summary = {
            "type": "summary",
            "seconds": round(self.reached, 3),
            "analysed": round(self._analysed, 3),
            "complete": problem is None,
            **({"problem": problem} if problem else {}),
            "events": self._events,
            "sound_level": decibels(self._energy / self._samples) if self._samples else None,
            **self._facts.losses,
        }
        return self._stamp([*closing, summary])

    def _begin_run(self) -> None:
        plan, settings = self._plan, self._plan.settings
        closeups = Describer(plan.runtime) if plan.closeups else None
        self._scoring = Scoring(
            plan.models, Describer(plan.runtime), closeups, moving=plan.moving, describe_gated=Describer(plan.runtime)
        )
        self._smoothers = {
            name: Smoother[Score](threshold=concept.threshold, pad=settings.pad, gap=settings.gap)
            for name, concept in plan.concepts.items()
        }
        self._unreported: Window | None = None

    def _take_second(self, second: Second) -> list[Record]:
        with _blaming_the_model(), one_blas_thread():
            window = self._scoring.push(second)
        self.reached = second.end
        self._analysed += second.end - second.start
        if second.sound is not None:
            self._energy += float(np.square(second.sound).sum())
            self._samples += len(second.sound)
        return self._take_window(window) if window else []

    def _take_window(self, window: Window) -> list[Record]:
        # Scores are reported one window late, because the last one has to reach the end of the run.
        taken = self._scores(window.start)
        self.window = self._unreported = window
        for name, score in window.scores.items():
            if event := self._smoothers[name].push(window.start, window.end, score.probability, score):
                taken.append(self._report(name, event, "ended"))
        return taken

    def _end_run(self, reason: str) -> list[Record]:
        with _blaming_the_model():
            window = self._scoring.finish()
        closing = (self._take_window(window) if window else []) + self._scores(self.reached)
        for name, smoother in self._smoothers.items():
            if event := smoother.finish(self.reached):
                closing.append(self._report(name, event, reason if event.end == self.reached else "ended"))
        self._begin_run()
        return closing

    def _scores(self, end: float) -> list[Record]:
        window = self._unreported
        return [records.scores_record(window, end)] if window and self._plan.settings.scores else []

    def _report(self, name: str, event: Event[Score], reason: str) -> Record:
        if event.end is not None:
            return records.end_record(self._numbers[name], name, event, reason)
        self._events += 1
        self._numbers[name] = self._events
        return records.start_record(self._events, name, event)

    def _still_open(self, name: str, event: Event[Score]) -> Record:
        detected = [event.detected_from, event.detected_until]
        return {"id": self._numbers[name], "concept": name, "start": event.start, "detected": detected}

    def _stamp(self, unstamped: list[Record]) -> list[Record]:
        return [records.stamp(record, self._name, self._facts.started) for record in unstamped]


@contextlib.contextmanager
def _blaming_the_model() -> Iterator[None]:
    """That a model's arrays do not fit its views shows only once those have described something."""
    try:
        yield
    except (ValueError, IndexError, TypeError) as error:
        raise ModelError(f"the model is damaged, or one of its views failed: {error}") from error
