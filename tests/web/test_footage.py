"""What stays teachable of a camera. The packets are real; the clock is not waited for."""

import asyncio
import time

import pytest

from streamer.errors import UsageError
from streamer.events.records import OPEN, LatestWindow
from streamer.media.replay import replaying
from streamer.media.ring_buffer import PacketRingBuffer
from streamer.media.stills import stills_of
from streamer.training.labels import read_labels
from streamer.web.live import footage
from streamer.web.live.labelling import Labeller, NewLabel
from streamer.web.live.source_state import SourceState
from streamer.web.recording import Recording
from tests.outputs.made import connection
from tests.support import ffmpeg
from tests.web.support import RAMP, event, time_shown


@pytest.fixture
def play(tmp_path):
    """Gives the state of a camera that sent 20 s, of which 6 s are held. `events` come by their second."""

    def play_(events):
        buffer = PacketRingBuffer("porch")
        buffer.keep = 6
        state = SourceState(Recording("porch"), footage.Footage(buffer))
        with replaying(str(ffmpeg(f"{RAMP} -g 10 -bf 0", tmp_path / "a.mp4")), until=20) as (streams, packets):
            with connection([streams.video], buffer.add) as give:
                for number, packet in enumerate(packets):
                    give(packet)
                    if number % 10 == 0 and (record := events.get(number // 10)):
                        while not buffer.held or buffer.held[1] < number / 10 - 0.01:
                            time.sleep(0.01)
                        state.add(LatestWindow(start=0, end=number // 10, scores={}, events=[record]))
            buffer.close()
        return state

    return play_


def test_an_event_can_be_corrected_long_after_its_footage_has_passed(play, tmp_path):
    state = play({9: event("porch", "dog", 4, 9, reason=OPEN)})
    labeller = Labeller(tmp_path / "labels.csv", [state])
    assert [one["gone"] for one in state.detail()["events"]] == [False]
    asyncio.run(labeller.change(add=NewLabel("porch", "", "dog", 4, 19, present=False)))
    with pytest.raises(UsageError, match="no longer held"):
        asyncio.run(labeller.change(add=NewLabel("porch", "", "cat", 10, 12, present=True)))
    asyncio.run(labeller.change(add=NewLabel("porch", "", "dog", 5, 7, present=True)))

    *_, early = read_labels(tmp_path / "labels.csv")
    ((second, still),) = stills_of(early.path, {int(early.start)}, 64)
    assert early.end - early.start == 2
    assert time_shown(still) - (second + 0.5 - early.start) == pytest.approx(5, abs=0.3)


def test_the_oldest_excerpts_make_room_and_their_events_say_so(play, monkeypatch):
    events = {second: event("porch", "dog", second - 5, second, reason=OPEN) for second in (6, 12)}
    roomy = play(events)
    assert [one["gone"] for one in roomy.detail()["events"]] == [False, False]
    monkeypatch.setattr(footage, "MOST_EXCERPT_BYTES", max(one.size for one in roomy.footage.around(7, 8)))
    assert [one["gone"] for one in play(events).detail()["events"]] == [True, False]
