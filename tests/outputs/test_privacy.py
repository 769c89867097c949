"""Copies of a recording hold its picture and sound, and nothing else."""

import base64
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from streamer.media.writing.files import cut_clips, write_copy
from streamer.media.writing.user_data import user_data_filter
from tests.outputs.made import H264, played, probe, ramp, ramp_times
from tests.support import cli, ffmpeg, photo

TAGS = "-metadata location=+48.8577+002.2950/ -metadata comment=SECRET -metadata:s:v handler_name=SECRET"
USER_DATA = "-bsf:v h264_metadata=sei_user_data=17ee8c60f84d11d98cd60800200c9a66+SECRET"


def media_in_report(source, *options):
    assert cli("report", source, *options, cwd=source.parent).returncode == 0
    page = source.with_suffix(".report.html").read_text(encoding="utf-8")
    (shown,) = json.loads(re.search(r'id="data">(.*)</script>', page)[1])
    stills = [base64.b64decode(still.partition(",")[2]) for still in shown["stills"].values()]
    return base64.b64decode(shown.get("embedded", {}).get("content", "")), stills


def test_a_report_holds_only_what_was_analysed(tmp_path):
    (tmp_path / "track.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nSECRET\n")
    inputs = f"-i {ramp(tmp_path / 'plain.mp4')} -i {tmp_path / 'track.srt'} -map 0 -map 0:a -map 1"
    source = ffmpeg(f"{inputs} -c copy -c:s mov_text {TAGS} {USER_DATA}", tmp_path / "a.mp4")
    copy, stills = media_in_report(source, "--concepts", "motion", "--duration", 2)
    assert stills and not re.search(rb"SECRET|loci|48\.85", b"".join([copy, *stills]))
    (path := tmp_path / "copy.mp4").write_bytes(copy)
    held = probe(path, "-ignore_editlist 1 -show_streams")["streams"]
    assert [stream["codec_type"] for stream in held] == ["video", "audio"]
    assert all(float(stream["duration"]) < 2.2 for stream in held) and 1.7 < ramp_times(path).max() <= 2.05


def test_a_report_of_a_photo_holds_no_exif(general, tmp_path):
    (exif := Image.Exif())[0x010E] = "SECRET"
    Image.open(photo("flower")).save(source := tmp_path / "a.jpg", exif=exif, comment="SECRET")
    copy, stills = media_in_report(source)
    assert stills and not re.search(b"SECRET|Exif", b"".join([copy, *stills]))


def test_a_copy_leaves_out_what_was_trimmed_away(tmp_path):
    source = ffmpeg(f"-ss 2 -i {ramp(tmp_path / 'whole.mp4')} -c copy", tmp_path / "trimmed.mp4")
    write_copy(str(source), copy := tmp_path / "copy.mp4", None, lambda _: None, until=2, mark="copy")
    assert probe(copy, "-show_streams")["streams"][0]["nb_frames"] == "50"
    assert ramp_times(copy)[0] == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize(
    ("name", "options", "secret"),
    [
        ("a.mp4", f"{H264} {USER_DATA}", b"SECRET"),
        ("a.ts", f"{H264} -g 999 {USER_DATA}", b"SECRET"),  # FFmpeg drops the times of later key frames that gain SEI
        ("hevc.ts", "-c:v libx265 -preset ultrafast -x265-params log-level=none", b"x265 (build"),
    ],
)
def test_clips_and_overlays_hold_no_tags_or_user_data(name, options, secret, tmp_path):
    source, clip, overlay = ramp(tmp_path / name, f"{options} {TAGS}"), tmp_path / "clip.mp4", tmp_path / "over.mp4"
    cut_clips(str(source), [(0.0, 13.0, clip)], lambda _: None, mark="clip")
    write_copy(str(source), overlay, lambda *_: None, lambda _: None, until=2, mark="overlay")
    assert secret in source.read_bytes()
    assert not any(word in path.read_bytes() for path in (clip, overlay) for word in (secret, b"SECRET", b"loci"))
    pictures = "-an -fps_mode passthrough -f rawvideo"
    assert played(clip, pictures) == played(source, pictures)


def test_other_messages_in_the_same_unit_stay():
    recovery, secret, picture = b"\6\4\0\0\3\1\x84", b"\5\6SECRET", b"\0\0\1\x65\x88"
    clean = user_data_filter("h264", None)
    assert clean(b"\0\0\1\6" + secret + recovery + b"\x80" + picture) == b"\0\0\1\6" + recovery + b"\x80" + picture
    light_level, private, frame = b"\x2a\2\1\x80", b"\x2a\7\6SECRET", b"\x32\1\0"
    assert user_data_filter("av1", None)(light_level + private + frame) == light_level + frame


@given(st.sampled_from(["h264", "hevc", "av1"]), st.sampled_from([None, b"\1" + b"\xfc" * 30]), st.binary(max_size=60))
def test_a_damaged_packet_passes_without_an_error(codec, extradata, damaged):
    assert len(user_data_filter(codec, extradata)(b"\0\0\1\6" + damaged)) <= 2 * len(damaged) + 8
