"""Makes a source of a camera's location. Whether a URL or a pipe holds a recording shows only once it is open."""

import functools
import threading
import time

from streamer.config.cameras import Camera
from streamer.config.locations import Devices, Location, Recording, Stdin, Url
from streamer.media.threads import STOP_POLL_SECONDS
from streamer.sources.base import Source
from streamer.sources.files import FileSource
from streamer.sources.live.choice import Choice
from streamer.sources.live.download import DownloadSource
from streamer.sources.live.feed import TIMEOUT, Attempt, Opener, Unavailable
from streamer.sources.live.microphone import open_microphone
from streamer.sources.live.pipe import open_stdin
from streamer.sources.live.source import LiveSource
from streamer.sources.live.urls import UrlOpener, named_like_a_file
from streamer.sources.live.webcam import open_webcam


def may_be_endless(location: Location) -> bool:
    return not (isinstance(location, Recording) or (isinstance(location, Url) and named_like_a_file(location.address)))


def open_source(camera: Camera, stop: threading.Event) -> Source:
    """Raises SourceError where trying again would not help."""
    location, settings = camera.location, camera.settings
    if isinstance(location, Recording):
        skim = not settings.every_frame
        return FileSource(location.path, name=camera.name, fast=settings.fast, skim=skim, hwaccel=settings.hwaccel)
    attempt = Attempt(_openers(camera))
    if isinstance(location, Stdin) or (isinstance(location, Url) and location.address.startswith("http")):
        is_camera = isinstance(location, Url) and may_be_endless(location)
        while not attempt.wait(STOP_POLL_SECONDS) and not stop.is_set():
            if is_camera and time.monotonic() > attempt.began + TIMEOUT:
                break
        if attempt.feeds and attempt.feeds[0].recording:
            return DownloadSource(
                camera.name,
                attempt.feeds[0].container,
                network=_network(camera, location.address) if isinstance(location, Url) else None,
                fast=settings.fast,
                skim=not settings.every_frame,
                hwaccel=settings.hwaccel,
            )
        if attempt.failure and not (is_camera and isinstance(attempt.failure, Unavailable)):
            raise attempt.failure
    return LiveSource(camera.name, attempt, stop=stop, duration=settings.duration, fast=settings.fast)


def _network(camera: Camera, url: str) -> UrlOpener:
    return UrlOpener(
        url, transport=camera.settings.transport, certificate=camera.certificate, hwaccel=camera.settings.hwaccel
    )


def _openers(camera: Camera) -> list[Opener]:
    match camera.location:
        case Url(address):
            return [_network(camera, address).open]
        case Devices(numbers):
            # The microphone comes last: it is quick to open, and would overflow while a camera starts.
            kinds = {"webcam": open_webcam, "mic": open_microphone}
            return [
                functools.partial(opener, Choice(kind, numbers[kind]))
                for kind, opener in kinds.items()
                if kind in numbers
            ]
    return [functools.partial(open_stdin, hwaccel=camera.settings.hwaccel)]
