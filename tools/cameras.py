"""Cameras on loopback, for tests and benchmarks: a real MediaMTX, and a mock that misbehaves to order."""

import base64
import contextlib
import itertools
import json
import random
import re
import socket
import socketserver
import struct
import subprocess
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av

HOST = "127.0.0.1"
VIDEO, SOUND = 0, 1
RATES = {VIDEO: 90_000, SOUND: 8_000}
PAYLOAD_TYPES = {VIDEO: 96, SOUND: 8}
LARGEST_PAYLOAD = 1400
# What MockCamera plays: H.264 without B-frames and A-law sound, as most cameras send. Give it a name in .mkv.
CAMERA_CODECS = "-c:v libx264 -preset veryfast -bf 0 -pix_fmt yuv420p -c:a pcm_alaw -ar 8000 -ac 1"


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def running(*command: object) -> Iterator[subprocess.Popen]:
    process = subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


class MediaMtx(contextlib.ExitStack):
    """Serves RTSP, RTMP and HLS. With a `password`, readers must give it, as the user `admin`."""

    def __init__(self, folder: Path, *, password: str | None = None) -> None:
        super().__init__()
        self.ports = {protocol: free_port() for protocol in ("rtsp", "rtmp", "hls")}
        reader = {"user": "admin", "pass": password} if password else {"user": "any"}
        settings = {
            **{f"{protocol}Address": f"{HOST}:{port}" for protocol, port in self.ports.items()},
            **dict.fromkeys(("webrtc", "srt"), False),
            "logLevel": "error",
            "rtspTransports": ["tcp"],
            "hlsVariant": "mpegts",
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {**reader, "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        path = folder / "mediamtx.yml"
        path.write_text(json.dumps(settings))
        server = self.enter_context(running("mediamtx", path))
        while server.poll() is None:
            with contextlib.suppress(OSError), socket.create_connection((HOST, self.ports["hls"])):
                return
            time.sleep(0.05)
        raise RuntimeError("MediaMTX did not start")

    def url(self, protocol: str, name: str, login: str = "") -> str:
        place = f"{login}@" * bool(login) + f"{HOST}:{self.ports[protocol]}/{name}"
        return f"http://{place}/index.m3u8" if protocol == "hls" else f"{protocol}://{place}"

    def publish(self, clip: Path, name: str, *, loop: bool = True) -> subprocess.Popen:
        """Play `clip` in real time."""
        reading = ["ffmpeg", "-v", "fatal", "-re", "-stream_loop", -1 if loop else 0, "-i", clip]
        return self.enter_context(
            running(*reading, "-c", "copy", "-rtsp_transport", "tcp", "-f", "rtsp", self.url("rtsp", name))
        )


@dataclass(frozen=True)
class Play:
    """What a mock camera does with one connection."""

    seconds: float = float("inf")
    """How much of its looped clip it sends."""
    speed: float = 1.0
    stall: bool = False
    """Whether it then keeps the socket open, where it would hang up."""
    mute_from: float = float("inf")
    blind_from: float = float("inf")
    loss: float = 0.0
    first_stamp: int = 1_000_000  # FFmpeg takes 0 for none, and counts from the next frame
    step: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """From this second on, the picture's clock and the sound's are this far off."""


class MockCamera(socketserver.ThreadingTCPServer):
    """An RTSP camera. Each connection that plays takes the next of `plays`; the last is repeated."""

    daemon_threads = allow_reuse_address = True
    request_queue_size = 128

    def __init__(
        self, clip: Path, *plays: Play, port: int = 0, login: str | None = None, transports: str = "TCP UDP"
    ) -> None:
        super().__init__((HOST, port), _Session)
        self.url = f"rtsp://{HOST}:{self.server_address[1]}/cam"
        self.login, self.transports = login, transports
        self.plays = itertools.chain(plays, itertools.repeat(plays[-1] if plays else Play()))
        self.played: list[tuple[str, float]] = []
        """For each connection that played, its transport and the moment at which it began."""
        self.closing = threading.Event()
        self.units, self.length, self.description = _load(clip)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def server_close(self) -> None:
        self.closing.set()
        self.shutdown()
        super().server_close()


class _Session(socketserver.StreamRequestHandler):
    server: MockCamera
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self._ports: dict[int, int] = {}
        with contextlib.suppress(OSError):
            while request := b"".join(itertools.takewhile(bytes.strip, self.rfile)).decode():
                status, headers, body = self._answer(request)
                sequence = re.findall(r"CSeq: \d+", request)[0]
                lines = [f"RTSP/1.0 {status}", sequence, "Session: 1", *headers, f"Content-Length: {len(body)}"]
                self.wfile.write("\r\n".join([*lines, "", body]).encode())
                if request.startswith("PLAY"):
                    self._play(next(self.server.plays))
                    return

    def _answer(self, request: str) -> tuple[str, list[str], str]:
        login = self.server.login
        if login and f"Basic {base64.b64encode(login.encode()).decode()}\r" not in request:
            return "401 Unauthorized", ['WWW-Authenticate: Basic realm="camera"'], ""
        if request.startswith("DESCRIBE"):
            return "200 OK", ["Content-Type: application/sdp"], self.server.description
        if request.startswith("SETUP"):
            (transport,) = re.findall(r"Transport: (\S+)", request)
            if ("TCP" if "TCP" in transport else "UDP") not in self.server.transports:
                return "461 Unsupported Transport", [], ""
            if port := re.search(r"client_port=(\d+)", transport):
                self._ports[len(self._ports)] = int(port[1])
            return "200 OK", [f"Transport: {transport}"], ""
        return "200 OK", [], ""

    def _play(self, play: Play) -> None:
        began, losing = time.monotonic(), random.Random(0)
        self.server.played.append(("UDP" if self._ports else "TCP", began))
        counters = {VIDEO: itertools.count(), SOUND: itertools.count()}
        looped = (
            (at + lap * self.server.length, *rest) for lap in itertools.count() for at, *rest in self.server.units
        )
        with socket.socket(type=socket.SOCK_DGRAM) as udp:
            udp.bind((HOST, 0))
            for at, track, payloads in itertools.takewhile(lambda unit: unit[0] < play.seconds, looped):
                if self.server.closing.wait(began + at / play.speed - time.monotonic()):
                    return
                if at >= (play.mute_from if track == SOUND else play.blind_from):
                    continue
                stamp = play.first_stamp + round((at + play.step[1 + track] * (at >= play.step[0])) * RATES[track])
                for index, payload in enumerate(payloads, 1):
                    kind = PAYLOAD_TYPES[track] | (index == len(payloads)) << 7
                    packet = struct.pack(">BBHII", 0x80, kind, next(counters[track]) % 2**16, stamp % 2**32, track + 1)
                    if not self._ports:
                        self.wfile.write(struct.pack(">cBH", b"$", 2 * track, 12 + len(payload)) + packet + payload)
                    elif losing.random() >= play.loss:
                        udp.sendto(packet + payload, (HOST, self._ports[track]))
        if not play.stall:
            self.connection.shutdown(socket.SHUT_WR)
        self.rfile.read()  # until the client has gone


def _load(clip: Path) -> tuple[list[tuple[float, int, list[bytes]]], float, str]:
    """A clip's packets as RTP payloads with their times and tracks, its length, and its session description."""
    units = []
    with av.open(clip) as container:
        header, has_sound = container.streams.video[0].codec_context.extradata, bool(container.streams.audio)
        length = round(container.duration / av.time_base)
        for packet in container.demux():
            if packet.size and (at := float(packet.pts * packet.time_base)) < length:
                if packet.stream.type == "video":
                    units.append((at, VIDEO, [part for nal in _split(bytes(packet), 4) for part in _fragments(nal)]))
                else:
                    samples = bytes(packet)
                    units += [(at + i / 8000, SOUND, [samples[i : i + 320]]) for i in range(0, len(samples), 320)]
    sps = next(_split(header[6:], 2))
    pps = next(_split(header[9 + len(sps) :], 2))
    lines = ["v=0", "s=camera", "t=0 0", "m=video 0 RTP/AVP 96", "a=rtpmap:96 H264/90000", "a=control:video"]
    sets = ",".join(base64.b64encode(one).decode() for one in (sps, pps))
    lines.append(f"a=fmtp:96 packetization-mode=1;sprop-parameter-sets={sets}")
    lines += ["m=audio 0 RTP/AVP 8", "a=control:sound"] * has_sound
    return sorted(units, key=lambda unit: unit[0]), length, "\r\n".join([*lines, ""])


def _split(data: bytes, prefix: int) -> Iterator[bytes]:
    while data:
        end = prefix + int.from_bytes(data[:prefix])
        yield data[prefix:end]
        data = data[end:]


def _fragments(nal: bytes) -> list[bytes]:
    """RFC 6184's single units and FU-A fragments."""
    if len(nal) <= LARGEST_PAYLOAD:
        return [nal]
    starts = range(1, len(nal), LARGEST_PAYLOAD)
    return [
        bytes([nal[0] & 0xE0 | 28, nal[0] & 0x1F | (i == starts[0]) << 7 | (i == starts[-1]) << 6])
        + nal[i : i + LARGEST_PAYLOAD]
        for i in starts
    ]
