"""What real cameras do, done to order by a mock."""

import contextlib
import itertools
import socket
import threading
import time
from datetime import UTC, datetime

import psutil
import pytest

from streamer.config.settings import Settings
from streamer.events.records import GapRecord
from streamer.pipeline.job import Job
from tests.sources.rig import RED, TONE, assert_like_the_clip, has, signals, watch
from tests.support import concepts_in, of_type, spans_in
from tools.cameras import MockCamera, Play, free_port

FAST = 6


def test_a_camera_gives_the_events_of_its_clip_with_clock_times(clip):
    with MockCamera(clip, Play()) as camera:
        records = watch(camera.url, duration=11)
        began = datetime.now(UTC).timestamp() - (time.monotonic() - camera.played[0][1])
    assert_like_the_clip(records)
    assert records[0]["live"] and records[-1]["complete"] and records[-1]["seconds"] == 11
    for event in of_type(records, "end"):
        assert datetime.fromisoformat(event["start_utc"]).timestamp() == pytest.approx(began + event["start"], abs=1)
        assert event["run"] == records[0]["run"]
    status = of_type(records, "status")[-1]
    assert status["connected"] and status["fps"] == pytest.approx(15, abs=1) and -20 < status["sound_level"] < 0


def test_a_hang_up_is_a_gap_that_closes_events_and_is_never_merged_across(clip):
    with MockCamera(clip, Play(3.5, FAST), Play(speed=FAST)) as camera:
        records = watch(camera.url, until=has("start", 2), pad=3, gap=60)
    (gap,) = of_type(records, "gap")
    first, second = of_type(records, "end")[:2]
    assert gap["reason"] == "connection lost" and gap["start"] == pytest.approx(3.5, abs=0.2)
    assert (first["concept"], first["reason"], first["end"]) == ("red", "gap", gap["start"])
    assert (second["concept"], second["start"]) == ("red", gap["end"])
    connected = [status["connected"] for status in of_type(records, "status")]
    assert [state for state, _ in itertools.groupby(connected)] == [True, False, True]


@pytest.mark.parametrize("seconds", [3.5, 0], ids=["stalls", "accepts PLAY and sends nothing"])
def test_a_silent_camera_is_timed_out_and_the_timeline_runs_on(clip, seconds):
    with MockCamera(clip, Play(seconds, stall=True), Play()) as camera:
        records = watch(camera.url, until=has("gap"))
        (_, first), (_, second) = camera.played
    (gap,) = of_type(records, "gap")
    assert gap["reason"] == "timed out"
    assert (gap["start"], gap["end"]) == pytest.approx((seconds, second - first), abs=1.5)


def test_a_camera_that_is_down_at_first_is_retried(clip):
    port = free_port()
    with contextlib.ExitStack() as stack:

        def start_late(records):
            if len(records) == 2:
                stack.enter_context(MockCamera(clip, Play(speed=FAST), port=port))
            return has("start")(records)

        records = watch(f"rtsp://127.0.0.1:{port}/cam", until=start_late)
    assert records[1]["reason"] == "connection refused" and not records[1]["connected"]
    (gap,) = of_type(records, "gap")
    assert (gap["start"], gap["end"]) == (0, of_type(records, "start")[0]["start"])
    assert records[-1]["complete"]


def test_a_camera_that_never_answers_is_not_a_complete_run():
    records = watch(f"rtsp://127.0.0.1:{free_port()}/cam", duration=1.5)
    assert [(gap["start"], gap["end"]) for gap in of_type(records, "gap")] == [(0, 1.5)]
    assert records[-1]["problem"] == "nothing was received (connection refused)" and records[-1]["analysed"] == 0


def test_retries_back_off_and_stay_within_five_seconds():
    moments = []
    with socket.create_server(("127.0.0.1", 0)) as server:

        def hang_up():
            with contextlib.suppress(OSError):
                while len(moments) < 7:
                    server.accept()[0].close()
                    moments.append(time.monotonic())

        threading.Thread(target=hang_up, daemon=True).start()
        watch(f"rtsp://127.0.0.1:{server.getsockname()[1]}/", transport="tcp", until=lambda _: len(moments) > 5)
    pauses = [later - earlier for earlier, later in itertools.pairwise(moments)]
    assert pauses[0] < pauses[3] and max(pauses) <= 5


def test_one_dead_camera_does_not_hold_up_another(clip):
    with MockCamera(clip, Play(0, stall=True)) as dead, MockCamera(clip, Play(speed=FAST)) as good:
        records = watch(dead.url, good.url, until=has("end", 2))
    assert_like_the_clip(of_type(records, "end")[:2])
    complete = {summary["source"]: summary["complete"] for summary in of_type(records, "summary")}
    assert complete == {dead.url: False, good.url: True}


@pytest.mark.parametrize(
    ("offered", "forced", "used"), [("TCP UDP", None, "TCP"), ("UDP", None, "UDP"), ("TCP UDP", "udp", "UDP")]
)
def test_tcp_comes_first_then_udp(clip, offered, forced, used):
    with MockCamera(clip, Play(speed=FAST), transports=offered) as camera:
        assert_like_the_clip(watch(camera.url, duration=11, transport=forced))
        assert [transport for transport, _ in camera.played] == [used]


def test_forced_tcp_does_not_fall_back(clip):
    with MockCamera(clip, transports="UDP") as camera:
        assert not watch(camera.url, duration=1, transport="tcp")[-1]["complete"]
        assert not camera.played


def test_lost_udp_packets_cost_only_themselves(clip):
    with MockCamera(clip, Play(speed=3, loss=0.03), transports="UDP") as camera:
        records = watch(camera.url, duration=11)
    assert_like_the_clip(records)
    assert not of_type(records, "gap")


def test_without_the_announced_sound_the_picture_goes_on_with_one_warning(clip, caplog):
    with MockCamera(clip, Play(7.5, mute_from=0), Play(mute_from=0)) as camera:
        records = watch(camera.url, duration=16)
    assert spans_in(records)["red"][0] == pytest.approx(RED, abs=1) and concepts_in(records) == {"red"}
    assert caplog.text.count("announces sound") == 1
    assert records[-1]["sound_level"] is None


def test_a_picture_that_stops_leaves_sound_going_and_brings_a_reconnect(clip):
    with MockCamera(clip, Play(blind_from=1), Play()) as camera:
        records = watch(camera.url, until=has("gap"))
    assert spans_in(records)["tone"][0] == pytest.approx(TONE, abs=1)
    told = next(index for index, record in enumerate(records) if record.get("concept") == "tone")
    assert any(status["connected"] and status["end"] < 18 for status in of_type(records[told:], "status")[:1])


@pytest.mark.parametrize(
    "play",
    [
        Play(speed=FAST, step=(2, -3600, -3600)),
        Play(speed=FAST, step=(2, 3600, 3600)),
        Play(speed=FAST, step=(2, -50, 700)),
        Play(speed=FAST, first_stamp=2**32 - 3 * 8000),
    ],
    ids=["back", "ahead", "apart", "wraps"],
)
def test_the_timeline_keeps_rising_whatever_the_cameras_clock_does(clip, play):
    seen = []
    with MockCamera(clip, play) as camera:
        records = watch(camera.url, duration=11, on_second=seen.append)
    assert_like_the_clip(records)
    assert [second.start for second in seen] == list(range(11))


def test_sound_on_a_clock_that_has_drifted_is_brought_back_to_the_picture(clip):
    with MockCamera(clip, Play(step=(0.5, 4, 0))) as camera:
        records = watch(camera.url, duration=15, concepts="red,tone")
    assert spans_in(records)["tone"] == [pytest.approx((9, 13), abs=1)]


def test_a_slow_analysis_loses_pictures_and_keeps_sound_and_time(clip):
    with MockCamera(clip, Play()) as camera:
        records = watch(camera.url, duration=11, model=signals(picture_cost=1.7))
    assert spans_in(records)["tone"] and "red" in concepts_in(records)
    assert records[-1]["dropped"]["pictures"] >= 2
    assert max(status["delay"] for status in of_type(records, "status")) < 2


def test_a_reader_that_blocks_costs_a_gap_and_then_the_run_is_on_time_again(clip):
    def block(second):
        time.sleep(5 * (second.start == 1))

    with MockCamera(clip, Play()) as camera:
        records = watch(camera.url, duration=16, on_second=block)
    gaps = of_type(records, "gap")
    assert {gap["reason"] for gap in gaps} == {"overloaded"}
    assert records[-1]["dropped"]["seconds"] == sum(gap["end"] - gap["start"] for gap in gaps) >= 3
    assert spans_in(records)["red"][-1] == pytest.approx((12, 16), abs=1)


def test_fast_finds_the_same_and_counts_nothing_as_dropped(clip):
    with MockCamera(clip, Play(speed=3)) as camera:
        records = watch(camera.url, duration=11, fast=True)
    assert_like_the_clip(records)
    assert records[-1]["dropped"]["frames"] == 0


def test_packets_records_hold_every_packet_on_the_timeline(clip):
    batches = []
    with MockCamera(clip, Play(2, FAST)) as camera:
        records = watch(camera.url, until=has("gap", 2), on_packets=batches.append, concepts="tone")
    connections = [list(group) for _, group in itertools.groupby(batches, lambda batch: id(batch.tracks))]
    second = connections[1]
    packets = [(track, packet) for batch in second for track, packet in batch.packets]
    video, audio = second[0].tracks
    times = [float(packet.dts * packet.time_base) for track, packet in packets if track is video and packet is not None]
    assert (second[0].source, len(times)) == (camera.url, 30)
    assert packets[-2:] == [(video, None), (audio, None)]
    assert times[0] == pytest.approx(of_type(records, "gap")[0]["end"], abs=0.1)


def test_closing_the_generator_leaves_no_thread_or_socket(clip):
    with MockCamera(clip, Play(1.5, FAST)) as camera:
        threads = set(threading.enumerate())
        records = Job([camera.url], Settings(model=signals())).records()
        list(itertools.islice((record for record in records if isinstance(record, GapRecord)), 3))
        records.close()
        for thread in set(threading.enumerate()) - threads:
            thread.join(20)
            assert not thread.is_alive()
        assert not [one for one in psutil.Process().net_connections() if camera.server_address == one.raddr]
