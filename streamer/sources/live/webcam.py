"""Webcams, through FFmpeg's device input for each platform."""

import struct
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass

import av

from streamer.errors import SourceError
from streamer.media.container import open_container
from streamer.sources.live.choice import Choice
from streamer.sources.live.feed import TIMEOUT, Feed, stamped_on_arrival

SMALL = {"video_size": "640x480"}
RETRY_READ = 0.005
# From linux/videodev2.h. The structure ends with the whole device's capabilities, this node's, and padding.
VIDIOC_QUERYCAP, V4L2_CAPABILITY, V4L2_CAP_VIDEO_CAPTURE = 0x80685600, struct.Struct("88xI12x"), 1


@dataclass(frozen=True)
class Platform:
    format: str
    target: str
    """What FFmpeg opens, given the name under which it lists a device."""
    modes: tuple[dict[str, str], ...]
    """Options to try in turn. A small picture is all that the views need."""
    advice: str
    lends_memory: bool = False


PLATFORMS = {
    # A Video4Linux driver picks the nearest size that it has.
    "linux": Platform(
        "v4l2", "{}", (SMALL, {}), "close other programs that use it, and join the `video` group", lends_memory=True
    ),
    # AVFoundation wants a mode's highest rate to within 0.01, which FFmpeg's default of 29.97 seldom is.
    "darwin": Platform(
        "avfoundation",
        "{}:none",
        tuple(
            size | {"framerate": rate}
            for size in (SMALL, {"video_size": "1280x720"}, {})
            for rate in ("30", "25", "60", "15", "24", "ntsc")
        ),
        "allow your terminal under System Settings > Privacy & Security > Camera",
    ),
    # DirectShow fails on a size that the camera lacks.
    "win32": Platform(
        "dshow",
        "video={}",
        (SMALL, {}),
        "close other programs that use it, and allow desktop apps under Settings > Privacy > Camera",
    ),
}


def list_webcams() -> list[av.DeviceInfo]:
    """In the order of their numbers."""
    try:
        devices = av.enumerate_input_devices(_platform().format)
    except (av.FFmpegError, ValueError):  # some platforms call an empty list an error
        return []
    cameras = [one for one in devices if "video" in (one.media_types or ["video"])]
    # Video4Linux lists in no order, and AVFoundation lists screens too.
    cameras = [one for one in cameras if not one.description.startswith("Capture screen")]
    if _platform().format != "v4l2":
        return cameras
    return sorted((one for one in cameras if _captures_video(one.name)), key=lambda one: (len(one.name), one.name))


def _captures_video(node: str) -> bool:
    """A USB camera has a second node for metadata, which FFmpeg lists too."""
    import fcntl

    try:
        with open(node, "rb", buffering=0) as device:
            (capabilities,) = V4L2_CAPABILITY.unpack(fcntl.ioctl(device, VIDIOC_QUERYCAP, bytes(V4L2_CAPABILITY.size)))
    except OSError:
        return True  # opening it will say what is wrong
    return bool(capabilities & V4L2_CAP_VIDEO_CAPTURE)


def no_webcam() -> str:
    return f"no webcam was found; plug one in, or {_platform().advice}"


def open_webcam(choice: Choice) -> Feed:
    platform, cameras = _platform(), list_webcams()
    if not cameras:
        raise SourceError(no_webcam())
    target = platform.target.format(cameras[choice.among([one.description for one in cameras])].name)
    for mode in platform.modes:
        try:
            # Frames that FFmpeg read ahead to study them would all seem to arrive at once.
            options = mode | {"probesize": "32", "fpsprobesize": "0"}
            return _Webcam(open_container(target, format=platform.format, options=options), clocked_here=True)
        except av.FFmpegError as error:
            cause = (error.strerror or "unknown error").lower()
    raise SourceError(f"the webcam cannot be opened ({cause}); {platform.advice}")


def _platform() -> Platform:
    return PLATFORMS.get(sys.platform, PLATFORMS["linux"])


class _Webcam(Feed):
    def packets(self) -> Iterator[av.Packet]:
        packets = self._patiently()
        return stamped_on_arrival(map(_copy, packets) if _platform().lends_memory else packets)

    def _patiently(self) -> Iterator[av.Packet]:
        """AVFoundation does not wait for the next frame, but says to try again."""
        last = time.monotonic()
        while time.monotonic() < last + TIMEOUT:
            try:
                for packet in super().packets():
                    last = time.monotonic()
                    yield packet
                return
            except BlockingIOError:
                time.sleep(RETRY_READ)


def _copy(packet: av.Packet) -> av.Packet:
    """Video4Linux lends out the driver's memory, which raw frames go on pointing to, and unmaps it on closing."""
    copy = av.Packet(packet.size)
    copy.update(packet)  # type: ignore[arg-type]
    copy.stream, copy.time_base, copy.is_keyframe = packet.stream, packet.time_base, packet.is_keyframe
    return copy
