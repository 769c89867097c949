"""What tests of every part share: real data, outside programs, made media and the command line."""

import importlib.util
import json
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import av
import pytest

from streamer.errors import ModelError
from streamer.networks.network import Runtime
from tools.cameras import free_port as free_port
from tools.data import DATA

STREAMER = [sys.executable, "-m", "streamer"]


def real_data(name):
    if not (DATA / name).exists():
        pytest.skip(f"needs {name} from the data sets; set STREAMER_DATA to their folder")
    return DATA / name


def program(name):
    return shutil.which(name) or pytest.skip(f"needs {name} on the PATH")


def require_networks(*views):
    """Skip unless the networks behind `views` are cached or can be downloaded."""
    try:
        for view in views:
            view.start(Runtime())
    except ModelError as error:
        pytest.skip(f"needs a download: {error}")


def ffmpeg(options, output):
    """Run FFmpeg with a string or list of options, and return the path that it wrote."""
    words = shlex.split(options) if isinstance(options, str) else map(str, options)
    subprocess.run([program("ffmpeg"), "-nostdin", "-v", "error", "-y", *words, str(output)], check=True)
    return output


def cli(*arguments, **options):
    """Run the command line. Whatever it was given, it must not end in a traceback."""
    result = subprocess.run([*STREAMER, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def parse_log(text):
    return [json.loads(line) for line in text.splitlines()]


def of_type(records, kind):
    return [record for record in records if record["type"] == kind]


def concepts_in(records):
    return {record["concept"] for record in of_type(records, "end")}


def spans_in(records):
    """Each concept's detections, as {concept: [(start, end), ...]}."""
    spans = {}
    for record in of_type(records, "end"):
        spans.setdefault(record["concept"], []).append(tuple(record["detected"]))
    return spans


def photo(name):
    """'china' or 'flower', from the photos that scikit-learn installs."""
    return Path(importlib.util.find_spec("sklearn").origin).parent / f"datasets/images/{name}.jpg"


def rotated(path, degrees, output):
    with av.open(path) as source, av.open(output, "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(degrees)
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream = stream
                copy.mux(packet)
    return output


def eventually(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.02)
    return result
