"""Opens containers and chooses their streams."""

from dataclasses import dataclass
from typing import Any, TypeVar

import av
from av.container import InputContainer
from av.stream import Disposition

from streamer.errors import SourceError, UsageError, unknown

MAX_PIXELS = 250_000_000
# FFmpeg offers to play any text file as ANSI art.
TEXT_ART = frozenset({"tty", "bin", "xbin", "adf", "idf"})
TEXT_SUBTITLES = frozenset({"ass", "ssa", "subrip", "srt", "mov_text", "webvtt", "text"})

AnyStream = TypeVar("AnyStream", bound=av.stream.Stream)


def open_container(target: Any, *, options: dict[str, str], hwaccel: str | None = None, **more: Any) -> InputContainer:
    """`av.open` for reading, within the limit on picture size and whatever the encoding of the tags."""
    if int(av.__version__.partition(".")[0]) < 19:  # later versions are lenient by themselves
        more["metadata_errors"] = "replace"
    if hwaccel:
        more["hwaccel"] = hardware_decoder(hwaccel)
    try:
        return av.open(target, "r", options={"max_pixels": str(MAX_PIXELS), **options}, **more)
    except RuntimeError:  # PyAV's answer when no stream suits the hardware
        if not hwaccel:
            raise
        raise SourceError(f"--hwaccel {hwaccel} cannot decode its video; leave the option out") from None


def hardware_decoder(kind: str) -> "av.codec.hwaccel.HWAccel":
    """The named hardware decoder, once it is known to be there. It never falls back on software in silence."""
    from av.codec.hwaccel import HWAccel, hwdevices_available

    if kind not in hwdevices_available():
        raise UsageError(f"--hwaccel: {unknown('decoder', kind, hwdevices_available())}")
    decoder = HWAccel(kind, allow_software_fallback=False)
    try:
        av.CodecContext.create("h264", "r", hwaccel=decoder)
    except (av.FFmpegError, RuntimeError, NotImplementedError) as error:
        raise UsageError(f"--hwaccel {kind}: no such device or driver on this machine ({error})") from None
    return decoder


@dataclass(frozen=True)
class Streams:
    video: av.VideoStream | None
    audio: av.AudioStream | None
    subtitles: Any | None


def choose_streams(container: InputContainer) -> Streams:
    """The streams that a player would choose. Cover art is not video."""
    videos = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if any(stream.disposition & Disposition.dependent for stream in videos):
        # A phone's HEIC photo is a grid of tiles, beside grey depth maps and a preview that is large enough for views.
        videos = [s for s in videos if not s.disposition & Disposition.dependent and not _is_grey(s)]
        if not videos:
            raise SourceError("this photo is made of tiles and has no preview; save it as JPEG")
    texts = [s for s in container.streams.subtitles if s.codec_context and s.codec_context.name in TEXT_SUBTITLES]
    if container.format.name in TEXT_ART or not (videos or container.streams.audio):
        raise SourceError("it holds no video, sound or picture")
    return Streams(_main(videos), _main(list(container.streams.audio)), _main(texts))


def decodable(stream: AnyStream | None) -> AnyStream | None:
    """`stream`, unless FFmpeg has no decoder for it."""
    return stream if stream is not None and stream.codec_context is not None else None


def _is_grey(stream: av.VideoStream) -> bool:
    return not stream.codec_context or "gray" in (stream.codec_context.pix_fmt or "")


def _main(streams: list[Any]) -> Any:
    def rank(stream: Any) -> tuple[bool, bool, int]:
        decodable = stream.codec_context is not None
        area = stream.codec_context.width * stream.codec_context.height if decodable and stream.type == "video" else 0
        return decodable, bool(stream.disposition & Disposition.default), area

    return max(streams, key=rank, default=None)
