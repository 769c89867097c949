import dataclasses

import av
import pytest

from streamer.config.shapes import Polygon
from streamer.media.decoder import Decoder
from streamer.media.stills import PICTURES, jpeg, stills_of
from streamer.sources.files import FileSource
from tests.support import ffmpeg
from tests.web.support import RAMP, pixels, time_shown


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("b-frames.mp4", "-g 30"),
        ("one-group.mkv", "-g 999"),
        ("late.ts", "-g 30 -output_ts_offset 3600"),
        ("raw.h264", "-g 30 -bf 0"),
        ("intra.avi", "-c:v mjpeg -q:v 2"),
    ],
)
def test_a_still_shows_the_middle_of_its_second(tmp_path, name, options):
    seconds = {0, 2, 3, 9, 17, 19}
    stills = dict(stills_of(ffmpeg(f"{RAMP} {options}", tmp_path / name), seconds, 64))
    assert {second: time_shown(still) for second, still in stills.items()} == pytest.approx(
        {second: second + 0.5 for second in seconds}, abs=0.35
    )


def test_joined_recordings_keep_the_timeline_of_the_analysis(tmp_path):
    part = ffmpeg(f"{RAMP} -g 30", tmp_path / "part.ts").read_bytes()
    (tmp_path / "joined.ts").write_bytes(part * 2)
    ((_, still),) = stills_of(tmp_path / "joined.ts", {25}, 64)
    assert time_shown(still) == pytest.approx(5.5, abs=0.5)


def test_only_the_groups_that_hold_a_still_are_decoded(tmp_path, monkeypatch):
    decoded, decode = [], Decoder.decode
    monkeypatch.setattr(Decoder, "decode", lambda self, packet: decode(self, packet) or decoded.append(packet))
    assert len(list(stills_of(ffmpeg(f"{RAMP} -g 20", tmp_path / "a.mp4"), {4, 15}, 64))) == 2
    assert 0 < len(decoded) <= 40


def test_stills_are_upright_and_never_enlarged(tmp_path):
    wide = ffmpeg(f"{RAMP} -t 1", tmp_path / "wide.mp4")
    photo = ffmpeg(["-i", wide, "-frames:v", 1], tmp_path / "photo.png")
    assert pixels(dict(stills_of(photo, {0}, 480))[0]).shape == (48, 64, 3)
    with av.open(wide) as source, av.open(tmp_path / "turned.mp4", "w") as turned:
        track = turned.add_stream_from_template(source.streams.video[0])
        track.set_display_rotation(90)
        for packet in filter(lambda packet: packet.size, source.demux()):
            packet.stream = track
            turned.mux(packet)
    assert pixels(dict(stills_of(tmp_path / "turned.mp4", {0}, 32))[0]).shape == (32, 24, 3)


@pytest.mark.parametrize(
    "options",
    [
        "-pix_fmt yuv420p",
        "-vf scale=out_color_matrix=bt709 -colorspace bt709 -pix_fmt yuv420p",
        "-pix_fmt yuvj422p",
        "-pix_fmt yuv420p -bsf:v h264_metadata=matrix_coefficients=8",
        "-pix_fmt yuv420p10le",
        "-vf setfield=tff,setsar=2 -flags +ildct -pix_fmt yuv420p",
    ],
)
def test_colours_are_true_and_ignored_regions_stay_hidden(tmp_path, options):
    video = ffmpeg(f"-f lavfi -i color=0xd04020:s=64x48:d=1,format=rgb24 {options}", tmp_path / "a.mkv")
    (second,) = FileSource(video).read(PICTURES)
    half_hidden = pixels(jpeg(dataclasses.replace(second.picture, ignored=(Polygon.parse("0.5,0 1,0 1,1 0.5,1"),)), 64))
    for shown in pixels(jpeg(second.picture, 64))[8, -8], half_hidden[8, 8]:
        assert shown.tolist() == pytest.approx([0xD0, 0x40, 0x20], abs=6)
    assert half_hidden[8, -8].tolist() == pytest.approx([128] * 3, abs=6)
