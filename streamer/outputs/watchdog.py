"""Tells systemd when the cameras are being watched, and feeds its watchdog for as long as all of them are."""

import contextlib
import os
import socket
import time
from collections.abc import Collection

from streamer.events.records import Error, Header, Progress, Record, Status, Summary
from streamer.outputs.sink import Sink

LEAST_INTERVAL = 1.0
STARTING, ANALYSING, DOWN, FAILED, ENDED = "starting", "analysing", "down", "failed", "ended"


def watchdogs(cameras: Collection[str]) -> list[Sink]:
    """One in a service of Type=notify, and otherwise none."""
    address = os.environ.get("NOTIFY_SOCKET", "")
    return [Watchdog(address, cameras)] if address.startswith(("/", "@")) else []


class Watchdog(Sink):
    """It has no timer: it is fed each time that every camera's analysis has moved on since the last time.

    A camera that is down counts as moving while it reports its attempts, since a restart would not bring it back.
    """

    takes = (Header, Progress, Status, Error, Summary)

    def __init__(self, address: str, cameras: Collection[str]) -> None:
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._states = dict.fromkeys(cameras, STARTING)
        self._unopened, self._watched, self._awaited = set(cameras), set(cameras), set(cameras)
        self._worked: set[str] = set()
        self._fed_at = -LEAST_INTERVAL
        self._ready, self._told = False, ""

    def write(self, record: Record) -> None:
        if record.source in self._states:
            self._follow(record)
        if not self._ready and not self._unopened:
            self._ready = self._notify("READY=1")
        if (status := self._status()) != self._told and self._notify(f"STATUS={status}"):
            self._told = status
        is_due = time.monotonic() >= self._fed_at + LEAST_INTERVAL
        if is_due and not self._awaited & self._watched and self._notify("WATCHDOG=1"):
            self._fed_at, self._awaited = time.monotonic(), set(self._watched)

    def close(self) -> None:
        self._socket.close()

    def _follow(self, record: Record) -> None:
        camera = record.source
        self._unopened.discard(camera)
        match record:
            case Progress():
                self._states[camera] = ANALYSING
                self._worked.add(camera)
                self._awaited.discard(camera)
            case Status(connected=False):
                self._states[camera] = DOWN
                self._awaited.discard(camera)
            case Error():
                self._states[camera] = FAILED
                if camera not in self._worked:  # as for a wrong password. One that has worked, a restart may mend
                    self._watched.discard(camera)
            case Summary() if self._states[camera] != FAILED:
                self._states[camera] = ENDED
                self._watched.discard(camera)

    def _status(self) -> str:
        cameras: dict[str, list[str]] = {}
        for camera, state in self._states.items():
            cameras.setdefault(state, []).append("".join(filter(str.isprintable, camera)))
        return "; ".join(f"{state}: {', '.join(names)}" for state, names in sorted(cameras.items()))[:1000]

    def _notify(self, message: str) -> bool:
        with contextlib.suppress(OSError):  # a message that is not taken is sent again with the next record
            return bool(self._socket.sendto(message.encode(), self._address))
        return False
