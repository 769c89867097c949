"""A new analyzer needs its own classes and one entry in ANALYZERS."""

import pytest

from streamer.analyzers import ANALYZERS
from streamer.analyzers.base import Analysis, Analyzer
from streamer.config.settings import Settings
from streamer.events.records import LOGGED, Event, GapRecord, Header, Record, Summary
from streamer.media.second import DecodeRequirements
from streamer.pipeline.job import Job
from tests.sources.rig import signals
from tests.support import ffmpeg


class Shot(Record, kw_only=True, tag="shot"):
    starts: list[float]
    end: float
    reason: str


class ShotAnalyzer(Analyzer):
    def describe(self, header):
        header.settings["shots"] = True

    def start(self, source, wanted):
        return Shots() if Shot in wanted else None


class Shots(Analysis):
    needs = DecodeRequirements(picture=True)

    def __init__(self):
        self.starts, self.count = [], 0

    def push(self, second):
        self.starts += [second.start] if second.picture else []
        return ()

    def flush(self, end, reason):
        yield Shot(starts=self.starts, end=end, reason=reason)
        self.starts, self.count = [], self.count + 1

    def amend(self, record):
        record.events += self.count


@pytest.fixture(autouse=True)
def registered():
    ANALYZERS.append(ShotAnalyzer)
    yield
    ANALYZERS.remove(ShotAnalyzer)


@pytest.fixture(scope="module")
def paused(tmp_path_factory):
    """Picture and a tone for 4 s, and again from 100 s."""
    return ffmpeg(
        "-f lavfi -i color=s=64x48:r=5:d=104 -f lavfi -i aevalsrc='0.5*sin(5000*t):s=8000:n=800:d=104' "
        "-vf select='lt(t\\,4)+gte(t\\,100)' -af aselect='lt(t\\,4)+gte(t\\,100)' -fps_mode passthrough -c:a pcm_s16le",
        tmp_path_factory.mktemp("paused") / "paused.mkv",
    )


def annotate(path, wanted):
    return list(Job([path], Settings(model=signals(), concepts="tone")).records(wanted))


def test_it_gets_the_seconds_that_it_needs_flushes_at_a_gap_and_amends_the_summary(paused):
    header, *records, summary = annotate(paused, (*LOGGED, Shot))
    before, gap, after = (record for record in records if isinstance(record, Shot | GapRecord))
    assert isinstance(header, Header) and header.settings["shots"]
    assert (before.starts[:4], before.end, before.reason) == ([0, 1, 2, 3], gap.start, "gap")
    assert after == Shot(source=str(paused), starts=[100, 101, 102, 103], end=104, reason="ended")
    tones = [record for record in records if isinstance(record, Event)]
    assert isinstance(summary, Summary) and (len(tones), summary.events) == (2, 4)


def test_it_can_stand_aside(paused):
    records = annotate(paused, LOGGED)
    assert all(isinstance(record, LOGGED) for record in records) and records[-1].events == 2
