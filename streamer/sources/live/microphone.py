"""Microphones, through PyAudio."""

import contextlib
import io
import os
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import av

from streamer.errors import SourceError, StreamerError, import_extra
from streamer.media.container import open_container
from streamer.media.second import SAMPLE_RATE
from streamer.media.threads import parked
from streamer.sources.live.choice import Choice
from streamer.sources.live.feed import Feed

READS_A_SECOND = 20
# How far the count of samples may stray from this machine's clock.
LARGEST_DRIFT = 0.25
ADVICE = "close other programs that use it, and allow your terminal to use the microphone"

# PortAudio's functions for starting, listing, opening and closing are not thread-safe.
_portaudio = threading.Lock()


@dataclass(frozen=True)
class Microphone:
    index: int
    """PortAudio's number, which counts loudspeakers too."""
    name: str
    rate: int
    channels: int
    default: bool


def list_microphones() -> list[Microphone]:
    """In the order of their numbers. Raises StreamerError without the extra."""
    with _portaudio:
        audio = _start()
        try:
            return _microphones(audio)
        finally:
            audio.terminate()


def open_microphone(choice: Choice) -> Feed:
    with _portaudio, contextlib.ExitStack() as undo:
        audio = _start()  # anew each time, since PortAudio looks for devices only then
        undo.callback(audio.terminate)
        microphones = _microphones(audio)
        if not microphones:
            raise SourceError(f"no microphone was found; plug one in, or {ADVICE}")
        default = next((number for number, one in enumerate(microphones) if one.default), 0)
        feed = _open(audio, microphones[choice.among([one.name for one in microphones], default)])
        undo.pop_all()
        return feed


def _start() -> Any:
    try:
        pyaudio = import_extra("pyaudio", "mic")
    except StreamerError as error:
        first = {"darwin": "brew install portaudio", "linux": "sudo apt install portaudio19-dev"}.get(sys.platform)
        raise SourceError(f"{error}" + (f", after `{first}`" if first else "")) from None
    with _muted_stderr():
        return pyaudio.PyAudio()


def _microphones(audio: Any) -> list[Microphone]:
    default = None
    with contextlib.suppress(OSError):
        default = audio.get_default_input_device_info()["index"]
    return [
        Microphone(index, one["name"], int(one["defaultSampleRate"]), one["maxInputChannels"], index == default)
        for index, one in enumerate(map(audio.get_device_info_by_index, range(audio.get_device_count())))
        if one["maxInputChannels"] > 0
    ]


def _open(audio: Any, microphone: Microphone) -> Feed:
    # Sound servers convert to whatever is asked for; bare hardware has its own rate, and may be stereo only.
    for rate, channels in [(SAMPLE_RATE, 1), (microphone.rate, 1), (microphone.rate, min(microphone.channels, 2))]:
        try:
            with _muted_stderr():
                stream = audio.open(
                    rate,
                    channels,
                    audio.get_format_from_width(2),
                    input=True,
                    input_device_index=microphone.index,
                    frames_per_buffer=rate // READS_A_SECOND,
                )
            return _Microphone(audio, stream, rate, channels)
        except OSError as error:
            cause = str(error.strerror or error).lower()
    raise SourceError(f"the microphone cannot be opened ({cause}); {ADVICE}")


@contextlib.contextmanager
def _muted_stderr() -> Iterator[None]:
    """ALSA and JACK print a screenful about devices that are not there."""
    kept = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


class _Microphone(Feed):
    """Gives packets of an empty container of raw sound, so that they are decoded and tapped like a camera's."""

    def __init__(self, audio: Any, stream: Any, rate: int, channels: int) -> None:
        form = {"sample_rate": str(rate), "ch_layout": "mono" if channels == 1 else "stereo"}
        super().__init__(open_container(io.BytesIO(), format="s16le", options=form), clocked_here=True)
        self._audio, self._stream, self._rate = audio, stream, rate

    def packets(self) -> Iterator[av.Packet]:
        count, stream = self._rate // READS_A_SECOND, self.container.streams.audio[0]
        position = None
        while True:
            with parked():
                samples = self._stream.read(count, exception_on_overflow=False)
            packet = av.Packet(samples)
            waiting = self._stream.get_read_available()
            now = round(time.monotonic() * self._rate) - count
            if position is None or now - waiting - position > LARGEST_DRIFT * self._rate:
                position = now  # samples were lost, or the device's clock is slow
            time.sleep(max((position - now) / self._rate - LARGEST_DRIFT, 0))  # a fast one is held back
            packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1, self._rate), True
            packet.pts = packet.dts = position
            packet.duration = count
            position += count
            yield packet

    def close(self) -> None:
        with _portaudio, contextlib.suppress(OSError):
            self._audio.terminate()  # closes the stream too
        super().close()
