"""Shedding and clocks, on made-up times."""

import threading
import time
from collections import Counter
from datetime import timedelta

import av
import numpy as np
import pytest

from streamer import admission
from streamer.media.picture import Picture
from streamer.media.second import DecodeRequirements, Gap, Second
from streamer.sources.live.health import Health
from streamer.sources.live.shedding import Bursts, FrameGate, Shedder
from streamer.sources.live.timing import Schedule, WallClock
from streamer.workers import cores
from tests.support import ffmpeg

NEEDS = DecodeRequirements(picture=True, frame_rates=frozenset({10}))


def second(start):
    return Second(start, start + 1, np.zeros(1), Picture.from_array(np.zeros((2, 2), np.uint8)), {10: np.zeros(1)})


def test_work_goes_costliest_first_and_sound_last_and_is_counted():
    shedder = Shedder(health := Health("cam"))
    given = [
        item
        for start, late in enumerate([0, 0.4, 0.7, 1.2, 2, 1.8, 0])
        for item in shedder.take(second(start), late, frozen=False)
    ]
    assert given.pop(4) == Gap(4, 6, "overloaded")
    assert [(not one.hurried) + bool(one.picture) + bool(one.frames) for one in given] == [3, 2, 1, 0, 3]
    assert all(one.sound is not None for one in given)
    assert health.dropped == {"hurried": 1, "pictures": 2, "motion": 1, "seconds": 2, "frames": 0}


def test_when_dropping_seconds_does_not_help_the_backlog_goes_and_the_gap_is_told_as_it_grows():
    shedder = Shedder(Health("cam"))
    assert not list(shedder.take(second(0), 2, frozen=False)) and not shedder.abandons(1, 2)
    told = [gap for start in range(1, 7) for gap in shedder.take(second(start), 3, frozen=False)]
    assert told == [Gap(0, 5, "overloaded")]
    assert [shedder.abandons(7.5, late) for late in (2, 1, 0.1, 1)] == [True, True, True, False]
    gap, whole = (item for start in (7, 8) for item in shedder.take(second(start), 0, frozen=False))
    assert gap == Gap(5, 8, "overloaded") and whole.picture


def test_one_source_a_core_runs_the_costly_networks_and_the_next_waits_or_is_hurried():
    admitted, done = threading.Barrier(cores() + 1), threading.Event()

    def busy_source():
        with admission.releasing():
            assert Shedder(Health("other")).queued(second(0), time.monotonic() + 30).has_time()
            admitted.wait()
            done.wait()

    threads = [threading.Thread(target=busy_source, daemon=True) for _ in range(cores())]
    for thread in threads:
        thread.start()
    admitted.wait(30)
    shedder = Shedder(health := Health("cam"))
    with admission.releasing():
        (crowded,) = shedder.take(shedder.queued(second(0), time.monotonic() + 0.05), 0, frozen=False)
        refused = [crowded.has_time(), crowded.has_time()]
        done.set()
        assert refused == [False, False] and crowded.picture and crowded.sound is not None
        assert shedder.queued(second(1), time.monotonic() + 30).has_time()
    assert health.dropped == {"hurried": 1, "pictures": 0, "motion": 0, "seconds": 0, "frames": 0}


def queue(costs):
    """Seconds that come in real time and take `costs`, or 0.4 s when lightened. Gives their waits, and the drops."""
    shedder, bursts, now, waits = Shedder(health := Health("cam")), Bursts(), 0.0, []
    for start, cost in enumerate(costs):
        now = max(now, start)
        waits.append(now - start)
        bursts.note_second(waits[-1])
        for one in shedder.take(second(start), bursts.discounted(waits[-1]), frozen=False):
            now += 0.4 if isinstance(one, Gap) or one.hurried else cost
    return waits, health.dropped


def test_a_burst_is_queued_and_nothing_is_shed():
    waits, dropped = queue([1.2] * 6 + [0.5] * 30 + [2.2] + [0.5] * 5)
    assert max(waits) > 1 and waits[-1] == 0 and not any(dropped.values())


def test_lasting_overload_is_shed_and_its_queue_kept_short():
    waits, dropped = queue([1.25] * 200)
    assert max(waits) < 2 and np.mean(waits[30:]) < 0.6 and dropped["hurried"] and not dropped["seconds"]


def simulate(path, cost, laps=10, fast=False):
    """Play a clip in real time to a decoder that takes `cost` a frame. Also gives the worst delay."""
    with av.open(path) as container:
        stream = container.streams.video[0]
        packets = [packet for packet in container.demux(stream) if packet.size] * laps
        gate, now, worst, decoded = FrameGate(stream, NEEDS, 0, fast=fast), 0.0, 0.0, {}
        for index, packet in enumerate(packets):
            now = max(now, arrived := float(index / stream.average_rate))
            worst = max(worst, now - arrived)
            if gate.admits(packet, arrived, now - arrived):
                gate.spent(cost)
                now, decoded[index] = now + cost, packet.is_keyframe
    return decoded, len(packets), worst


def test_a_decoder_that_keeps_up_gets_every_frame(clip):
    decoded, count, _ = simulate(clip, 0.9 / 15)
    assert len(decoded) == count


@pytest.mark.parametrize("slowness", [1.2, 2, 10])
def test_a_slow_decoder_skips_to_key_frames_and_stays_in_time(clip, slowness):
    decoded, count, worst = simulate(clip, slowness / 15)
    assert worst < 1.5 and len(decoded) > 0.5 * count / slowness
    assert all(is_key or index - 1 in decoded for index, is_key in decoded.items())


def test_fast_decodes_key_frames_only(clip):
    decoded, count, _ = simulate(clip, 0, fast=True)
    assert all(decoded.values()) and len(decoded) >= count / 15


def test_of_motion_jpeg_only_as_many_frames_are_decoded_as_are_looked_at(tmp_path):
    decoded, _, _ = simulate(ffmpeg("-f lavfi -i color=s=32x32:r=30:d=2 -c:v mjpeg", tmp_path / "a.avi"), 0)
    assert set(Counter(index // 30 for index in decoded).values()) == {10}


def test_a_playlists_segment_is_not_late_until_it_would_have_been_played():
    schedule = Schedule(0, grace=0)
    assert [schedule.due(position, 100) for position in (0, 5, 10)] == pytest.approx([100, 104.5, 109])
    assert schedule.due(11, 111) == 111


@pytest.mark.parametrize("drift", [-2e-4, 2e-4])
def test_clock_times_follow_a_drifting_camera_for_a_week(drift):
    clock = WallClock(origin := time.monotonic())
    started, jitter = clock.started, np.random.default_rng(0).exponential(0.1, week := 7 * 86_400)
    for position in range(0, week, 5):
        clock.note(position, origin + position * (1 + drift) + jitter[position])
    assert abs(clock.started - started - timedelta(seconds=week * drift)) < timedelta(seconds=1)
