"""Which files a folder or pattern stands for, and which of them a hardware decoder is asked to decode."""

import pytest

import streamer
from streamer.media import container
from streamer.media.second import DecodeRequirements
from streamer.sources.files import FileSource
from streamer.sources.inputs import find_files
from tests.support import ffmpeg

NAMES = "a.mp4 a.lrv b.trp c.dat d.dat README a.srt a.mp4.jsonl .hidden.dat"


@pytest.fixture
def folder(tmp_path):
    for name in NAMES.split():
        (tmp_path / name).touch()
    return tmp_path


@pytest.mark.parametrize("patterns", [[""], ["*"], ["", "**/*"]])
def test_unknown_files_are_counted_in_one_message(patterns, folder, caplog):
    assert [file.path.name for file in find_files(folder / p for p in patterns)] == ["a.lrv", "a.mp4", "b.trp"]
    (message,) = caplog.messages
    assert "3 file(s) of unknown kinds (2 .dat, 1 without an ending)" in message


def test_a_pattern_that_names_an_ending_takes_it(folder, caplog):
    assert [file.path.name for file in find_files([folder / "*.dat"])] == ["c.dat", "d.dat"]
    assert not caplog.messages


@pytest.fixture
def unsuitable_hardware(monkeypatch):
    """A device that is there, and decodes none of a file's streams."""
    from av.codec.hwaccel import HWAccel

    monkeypatch.setattr(container, "hardware_decoder", lambda _: HWAccel("drm", allow_software_fallback=False))


@pytest.mark.parametrize("made", ["sine=d=1 x.mp3", "testsrc=d=1:r=1 x.png", "testsrc=d=1:r=1 x.jpg"])
def test_sound_and_stills_need_no_hardware(made, unsuitable_hardware, tmp_path):
    source, name = made.split()
    path = ffmpeg(f"-f lavfi -i {source}", tmp_path / name)
    (second,) = FileSource(path, hwaccel="drm").read(DecodeRequirements(sound=True, picture=True))
    assert second.audible or second.picture


def test_video_that_the_hardware_cannot_decode_is_refused(unsuitable_hardware, tmp_path):
    path = ffmpeg("-f lavfi -i testsrc=d=1:r=5 -c:v ffv1", tmp_path / "x.mkv")
    with pytest.raises(streamer.SourceError, match="--hwaccel drm cannot decode its video"):
        list(FileSource(path, hwaccel="drm").read(DecodeRequirements(picture=True)))
