"""What is asked of a web server, and what its refusals are called."""

import pytest

from tests.sources.rig import Quiet, assert_like_the_clip, begin, watch, web_server
from tests.support import ffmpeg

MASTER = """#EXTM3U
#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="sound",NAME="Other, dubbed",URI="dubbed.m3u8"
#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="sound",NAME="Own",DEFAULT=YES,URI="sound.m3u8"
#EXT-X-STREAM-INF:BANDWIDTH=9000,RESOLUTION=80x60,AUDIO="sound"
small.m3u8
#EXT-X-STREAM-INF:BANDWIDTH=8000,CODECS="avc1.64000b,mp4a.40.2",RESOLUTION=160x120,AUDIO="sound"
large.m3u8
#EXT-X-STREAM-INF:BANDWIDTH=100,AUDIO="sound"
dubbed.m3u8
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_one_rendition_of_a_master_playlist_is_fetched_and_not_as_python(mp4, tmp_path, newline):
    for name, dropped in {"small": "-an", "large": "-an", "sound": "-vn", "dubbed": "-vn"}.items():
        ffmpeg(f"-i {mp4} -c copy {dropped} -hls_list_size 0", tmp_path / f"{name}.m3u8")
    (tmp_path / "master.m3u8").write_text(MASTER, newline=newline)
    asked = set()

    def answer(handler):
        if "Python" in handler.headers["User-Agent"]:
            begin(handler, 403)
            return
        asked.add(handler.path.partition(".")[0].strip("/0123456789"))
        handler.directory = tmp_path
        Quiet.do_GET(handler)

    with web_server(answer=answer) as url:
        assert_like_the_clip(watch(f"{url}/master.m3u8"))
    assert asked == {"master", "large", "sound"}


@pytest.mark.parametrize("name", ["index.m3u8", "clip.mp4"])
def test_forbidden_is_not_called_a_wrong_password(name):
    with web_server(answer=lambda handler: begin(handler, 403)) as url:
        (record,) = watch(f"{url}/{name}")
    assert "403" in record["message"] and "password" not in record["message"]


def test_dash_is_a_final_error(tmp_path):
    (tmp_path / "manifest.mpd").write_text('<?xml version="1.0"?><MPD xmlns="urn:mpeg:dash:schema:mpd:2011"/>')
    with web_server(tmp_path) as url:
        (record,) = watch(f"{url}/manifest.mpd")
    assert record["type"] == "error" and "DASH" in record["message"]
