import os

import pytest
from hypothesis import settings

from streamer.model.evidence import subject_views
from streamer.model.file import load_model
from tests.support import ffmpeg, photo, require_networks

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """CI provides the data, servers and downloads, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def general():
    """The shipped model's name, once its networks are at hand."""
    model = load_model("general")
    require_networks(*model.views.values(), *subject_views([model]))
    return "general"


@pytest.fixture(scope="session")
def base_clip(tmp_path_factory):
    """12 s of H.264 and AAC: a Chinese building until 6 s, then a flower, and a beep from 4 s to 5 s."""
    return ffmpeg(
        f"-loop 1 -t 6 -i '{photo('china')}' -loop 1 -t 6 -i '{photo('flower')}' "
        "-f lavfi -i aevalsrc='0.3*sin(2*PI*1000*t)*between(t\\,4\\,5):s=44100:d=12' "
        "-filter_complex [0][1]concat,scale=480:320,setsar=1,format=yuv420p "
        "-c:v libx264 -preset veryfast -g 50 -c:a aac -movflags +faststart",
        tmp_path_factory.mktemp("base") / "base.mp4",
    )
