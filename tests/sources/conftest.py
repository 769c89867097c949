import pytest

from tests.sources.rig import RED, TONE
from tests.support import ffmpeg
from tools.cameras import CAMERA_CODECS


@pytest.fixture(autouse=True)
def own_naming_key(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """As a camera would send it. Faint noise keeps the sound from being digital silence."""
    return ffmpeg(
        f"-f lavfi -i color=blue:s=160x120:r=15:d=12,drawbox=c=red:t=fill:enable='lt(t\\,{RED[1]})' "
        f"-f lavfi -i aevalsrc='0.01*random(0)+0.5*sin(2*PI*800*t)*between(t\\,{TONE[0]}\\,{TONE[1]}):s=8000:d=12' "
        f"-g 15 {CAMERA_CODECS}",
        tmp_path_factory.mktemp("live") / "camera.mkv",
    )


@pytest.fixture(scope="session")
def mp4(clip):
    """The same with AAC, and its index at the end."""
    return ffmpeg(f"-i {clip} -c:v copy -c:a aac -ar 16000", clip.with_name("clip.mp4"))


@pytest.fixture(scope="session")
def ts(mp4):
    return ffmpeg(f"-i {mp4} -c copy", mp4.with_name("clip.ts"))
