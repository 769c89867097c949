"""With the networks cached, work on local files opens no connection and leaves nothing behind for anyone to collect."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from streamer.files import cache_folder
from tests.support import STREAMER, ffmpeg, photo, program


@pytest.fixture
def traced(tmp_path):
    """Runs a command in an empty home. Gives its and its children's network calls, and the files that it left there."""
    (home := tmp_path / "home").mkdir()
    inherited = {name: value for name, value in os.environ.items() if not re.search("TELEMETRY|^XDG_|^HF_|^CI$", name)}
    environment = inherited | {"HOME": str(home), "TMPDIR": str(home), "STREAMER_CACHE": str(cache_folder(""))}

    def run(*command):
        trace = [program("strace"), "-f", "-qq", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmsg,sendmmsg"]
        subprocess.run([*trace, "-o", "trace", *map(str, command)], cwd=tmp_path, env=environment, check=True)
        calls = re.findall(r".*AF_INET.*", (tmp_path / "trace").read_text())
        return calls, [path for path in home.rglob("*") if path.is_file()]

    return run


@pytest.mark.parametrize(
    "words", ["annotate clip.mp4", "annotate photos -o logs/", "report clip.mp4", "train photos -o mine.model"]
)
def test_nothing_leaves_the_machine(words, traced, base_clip, general, tmp_path):
    shutil.copy(base_clip, tmp_path / "clip.mp4")
    for name in ("china", "flower"):
        (tmp_path / "photos" / name).mkdir(parents=True)
        for shift in range(2):
            ffmpeg(f"-i {photo(name)} -vf crop=500:400:{40 * shift}:0", tmp_path / f"photos/{name}/{shift}.jpg")
    assert traced(*STREAMER, *words.split()) == ([], [])


def test_the_trace_notices_a_connection_and_a_file(traced):
    script = (
        "import pathlib, socket; server = socket.create_server(('127.0.0.1', 0)); "
        "socket.create_connection(server.getsockname()); (pathlib.Path.home() / 'id').touch()"
    )
    calls, files = traced(sys.executable, "-c", script)
    assert len(calls) == len(files) == 1
