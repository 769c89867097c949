"""How live runs end: python -m tools.bench.exits [RUNS]

Short runs of `streamer annotate`, ended in each way against each kind of camera. Needs ffmpeg.
"""

import contextlib
import itertools
import json
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tools.cameras import CAMERA_CODECS, HOST, MockCamera, Play

ENDINGS = {"--duration": None, "SIGTERM": signal.SIGTERM, "Ctrl-C": signal.SIGINT}
CAMERAS = ("healthy", "stalled", "never answers")
LONGEST_EXIT = 2.0


class Exit(NamedTuple):
    status: int
    seconds: float
    """From the signal, or with --duration from the summary."""
    last_record: str
    stderr: str


@contextlib.contextmanager
def camera_url(kind: str, clip: Path) -> Iterator[str]:
    if kind == "never answers":
        with socket.create_server((HOST, 0)) as server:
            yield f"rtsp://{HOST}:{server.getsockname()[1]}/cam"
    else:
        with MockCamera(clip, Play(3, speed=4, stall=True) if kind == "stalled" else Play()) as camera:
            yield camera.url


def right_status(kind: str, ending: str) -> int:
    """A run that was given its whole duration, and received nothing, has failed."""
    return int((kind, ending) == ("never answers", "--duration"))


def end_a_run(kind: str, ending: str, clip: Path, *options: str, wait: float = 1.0) -> Exit:
    """A signal comes `wait` seconds after the camera has connected, or after the run has begun if it never does."""
    number = ENDINGS[ending]
    with camera_url(kind, clip) as url:
        command = [sys.executable, "-m", "streamer", "annotate", url, *options, *([] if number else ["--duration=2"])]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            try:
                awaited = "summary" if not number else "source" if kind == "never answers" else "status"
                kinds = (json.loads(line)["type"] for line in process.stdout)
                last = next((one for one in kinds if one == awaited), "none")
                time.sleep(wait if number else 0)
                began = time.monotonic()
                if number:
                    process.send_signal(number)
                last = [last, *kinds][-1]
                return Exit(process.wait(), time.monotonic() - began, last, process.stderr.read())
            finally:
                process.kill()


def main() -> None:
    runs, exits = int(sys.argv[1]) if sys.argv[1:] else 200, defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        clip = Path(folder, "camera.mkv")
        making = f"ffmpeg -v error -f lavfi -i testsrc2=s=640x360:r=15 -f lavfi -i sine -t 6 -g 15 {CAMERA_CODECS}"
        subprocess.run([*making.split(), clip], check=True)
        for index, case in zip(range(runs), itertools.cycle(itertools.product(CAMERAS, ENDINGS))):
            exits[case].append(end_a_run(*case, clip, wait=index % 11 / 7))
    clean = 0
    for (kind, ending), ended in exits.items():
        statuses, slowest = dict(Counter(one.status for one in ended)), max(one.seconds for one in ended)
        print(f"{kind}, {ending}: statuses {statuses}, slowest exit {slowest:.2f} s")
        right = right_status(kind, ending), "summary"
        clean += sum((one.status, one.last_record) == right and one.seconds < LONGEST_EXIT for one in ended)
    print(f"{clean} of {runs} wrote their summary and exited with the right status within {LONGEST_EXIT:.0f} s")
    sys.exit(clean < runs)


if __name__ == "__main__":
    main()
