import pytest

from streamer.media.second import DecodeRequirements
from streamer.media.stills import jpeg, stills_of
from streamer.sources.files import FileSource
from tests.support import ffmpeg


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize("wanted", [range(9), (2, 5, 8)])
def test_a_still_is_the_picture_that_was_analysed(suffix, wanted, tmp_path):
    reordered = "-c:v libx264 -preset veryfast -g 13 -bf 3 -x264-params b-adapt=0"
    path = ffmpeg(f"-f lavfi -i testsrc2=s=64x48:r=10:d=9 {reordered}", tmp_path / f"x.{suffix}")
    seconds = list(FileSource(path, skim=False).read(DecodeRequirements(picture=True)))
    stills = dict(stills_of(path, wanted, 64))
    assert [second for second in wanted if stills[second] != jpeg(seconds[second].picture, 64)] == []
