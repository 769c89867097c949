"""Files as cameras, phones, browsers and recorders write them give the clean clip's result."""

import contextlib
import shutil

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageOps

import streamer
from streamer.media.second import SAMPLE_RATE, DecodeRequirements, Second
from streamer.sources.files import FileSource
from tests.support import concepts_in, ffmpeg, of_type, photo, real_data, rotated, spans_in

X264 = "-c:v libx264 -preset ultrafast"
ROUNDS_OF_DAMAGE = 12
VARIANTS = {
    "variable rate.mp4": f"-vf \"select='lt(t,2)+not(mod(n,5))'\" -fps_mode vfr {X264} -c:a copy",
    "starts at an hour.ts": "-c copy -output_ts_offset 3600",
    "clock wraps.ts": "-c copy -output_ts_offset 95438",
    "starts late.mkv": "-c copy -output_ts_offset 100",
    "hole in sound.mkv": "-c:v copy -af \"aselect='not(between(t,1,2))'\" -c:a aac",
    "no timestamps.h264": "-an -c copy",
    "no timestamps.hevc": "-an -c:v libx265 -preset ultrafast -x265-params log-level=none",
    "data track.mov": "-c copy -timecode 01:00:00:00",
    "fragmented.mp4": "-c copy -movflags frag_keyframe+empty_moov",
    "no sound.mp4": "-an -c copy",
    "a-law.mkv": "-c:v copy -c:a pcm_alaw -ar 8000",
    "mu-law.mov": "-c:v copy -c:a pcm_mulaw -ar 8000",
    "g726.avi": f"{X264} -c:a g726 -ar 8000 -b:a 32k",
    "quiet.mp4": "-c:v copy -af volume=-25dB",
    "surround.mkv": "-c:v copy -ac 6 -c:a ac3",
    "right channel only.mkv": "-c:v copy -af 'pan=stereo|c1=c0' -c:a flac",
    "opposite channels.mkv": "-c:v copy -af 'pan=stereo|c0=c0|c1=-1*c0' -c:a flac",
    "unnamed channels.mkv": "-c:v copy -af 'pan=6c|c2=c0' -c:a pcm_s24le",
    "10-bit.mkv": f"-pix_fmt yuv420p10le {X264} -c:a copy",
    "full range.mp4": f"-pix_fmt yuvj420p {X264} -c:a copy",
    "odd size.mkv": f"-vf scale=431:287 -pix_fmt yuv444p {X264} -c:a copy",
    "wide pixels.mp4": f"-vf scale=240:320,setsar=2 {X264} -c:a copy",
    "60 fps.mp4": "-r 60 -c:v libx264 -preset superfast -c:a copy",
    "1 fps.mp4": f"-vf fps=1 {X264} -c:a copy",
    "camcorder.m2ts": "-c:v libx264 -preset superfast -flags +ildct+ilme -c:a ac3 -ar 48000",
    "dvd.vob": "-c:v mpeg2video -q:v 3 -bf 2 -flags +ildct+ilme -c:a mp2",
    "b-frames.avi": "-c:v libx264 -preset superfast -c:a mp3",
    "dashcam.avi": "-c:v mjpeg -q:v 4 -c:a pcm_s16le -ar 16000",
    "browser.webm": "-c:v libvpx -deadline realtime -cpu-used 16 -b:v 1M -c:a libopus -live 1",
    "phone.mov": "-c:v libx265 -preset ultrafast -x265-params log-level=none -tag:v hvc1 -c:a copy",
    "screen.mkv": "-r 5 -c:v libx264rgb -preset ultrafast -c:a copy",
    "uncompressed.avi": "-r 5 -c:v rawvideo -pix_fmt bgr24 -c:a pcm_s16le",
    "old.flv": "-c copy",
    "old.wmv": "-c:v wmv2 -q:v 3 -c:a wmav2",
    "animation.gif": "-r 2",
    "latin-1 tags.mkv": "-c copy -metadata title=caf\udce9 -metadata:s:v title=caf\udce9",
}


def annotate(path, **settings):
    return list(streamer.annotate(path, pad=0, gap=0, concepts="chinese_building,flower", **settings))


def beep_span(path):
    """When the sound is loud, to a hundredth of a second."""
    seconds = [second for second in FileSource(path).read(DecodeRequirements(sound=True)) if isinstance(second, Second)]
    heard = [second for second in seconds if second.sound is not None]
    if not heard:
        return None
    peak = max(np.abs(second.sound).max() for second in heard)
    times = np.concatenate([s.start + np.flatnonzero(np.abs(s.sound) > peak / 3) / SAMPLE_RATE for s in heard])
    return times.min(), times.max()


def assert_same_events(records, expected, shift=0):
    found = spans_in(records)
    assert found.keys() == expected.keys()
    for concept, spans in expected.items():
        np.testing.assert_allclose(found[concept], np.add(spans, shift), atol=1)


@pytest.fixture(scope="module")
def clean(base_clip, general):
    spans = spans_in(annotate(base_clip))
    np.testing.assert_allclose(spans["chinese_building"] + spans["flower"], [(0, 6), (6, 12)], atol=1)
    return spans


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_gives_the_clean_events(name, base_clip, clean, tmp_path):
    path = ffmpeg(f"-i {base_clip} {VARIANTS[name]}", tmp_path / name)
    records = annotate(path)
    assert_same_events(records, clean)
    assert records[-1]["complete"] and records[-1]["damaged_packets"] == 0
    assert records[-1]["seconds"] == pytest.approx(12, abs=0.5)
    if records[0]["sound"]:
        assert beep_span(path) == pytest.approx((4, 5), abs=0.15)
    else:
        assert "-an" in VARIANTS[name] or name.endswith(".gif")


@pytest.mark.parametrize("name", ["no timestamps.h264", "starts at an hour.ts", "b-frames.avi", "phone.mov"])
def test_fast_gives_the_clean_concepts(name, base_clip, clean, tmp_path):
    records = annotate(ffmpeg(f"-i {base_clip} {VARIANTS[name]}", tmp_path / name), fast=True)
    assert concepts_in(records) == clean.keys()
    assert records[-1]["complete"] and records[-1]["seconds"] == pytest.approx(12, abs=0.5)


def test_grey_video_keeps_its_brightness_and_has_no_colour(base_clip, clean, tmp_path):
    path = ffmpeg(f"-i {base_clip} -pix_fmt gray -c:v ffv1 -r 2 -an", tmp_path / "grey.mkv")
    grey, colour = (next(FileSource(file).read(DecodeRequirements(picture=True))).picture for file in (path, base_clip))
    assert np.abs(grey.rgb(96, 64) - colour.grey(96, 64)[..., None].astype(int)).max() <= 3
    assert_same_events(annotate(path), clean)


def test_sound_that_starts_late_stays_aligned(base_clip, tmp_path):
    path = ffmpeg(f"-i {base_clip} -itsoffset 1.5 -i {base_clip} -map 0:v -map 1:a -c copy", tmp_path / "late.mkv")
    assert beep_span(path) == pytest.approx((5.5, 6.5), abs=0.1)


@pytest.mark.parametrize(("offset", "codec"), [(0, "mp2"), (0, "aac"), (40_000, "aac")])
def test_joined_recordings_make_one_timeline(offset, codec, base_clip, clean, tmp_path):
    first = ffmpeg(f"-i {base_clip} -c:v copy -ar 16000 -ac 1 -c:a {codec} -output_ts_offset 500", tmp_path / "a.ts")
    unlike = f"-vf scale=360:240 {X264} -ar 48000 -ac 2 -c:a {codec} -output_ts_offset {offset}"
    second = ffmpeg(f"-i {base_clip} {unlike}", tmp_path / "b.ts")
    (joined := tmp_path / "joined.ts").write_bytes(first.read_bytes() + second.read_bytes())
    records = annotate(joined)
    assert_same_events(records, {name: [span, np.add(span, 12)] for name, (span,) in clean.items()})
    assert records[-1]["seconds"] == pytest.approx(24, abs=0.5)
    assert beep_span(joined) == pytest.approx((4, 17), abs=0.25)


def test_a_long_pause_in_a_recording_is_a_gap(base_clip, clean, tmp_path):
    pause = "'PTS+gte(T,5.99)*36000/TB'"
    path = ffmpeg(f'-i {base_clip} -vf "setpts={pause}" -af "asetpts={pause}" -fps_mode vfr {X264}', tmp_path / "x.mkv")
    records = annotate(path)
    (gap,) = of_type(records, "gap")
    assert (gap["start"], gap["end"]) == pytest.approx((6, 36006), abs=1)
    assert spans_in(records)["flower"][0] == pytest.approx((36006, 36012), abs=1)
    assert records[-1]["analysed"] < 15


def test_an_ogg_file_that_trims_more_than_its_last_packet_keeps_its_length(general, tmp_path):
    path = ffmpeg("-f lavfi -i sine=d=2.5:r=22050 -c:a libvorbis", tmp_path / "trimmed.ogg")
    content = path.read_bytes()
    start = content.rindex(b"OggS")
    page = bytearray(content[start:])
    page[6:14] = (int.from_bytes(page[6:14], "little") - 1500).to_bytes(8, "little")  # where the sound ends
    page[22:26], checksum = bytes(4), 0
    for byte in page:
        checksum ^= byte << 24
        for _ in range(8):
            checksum = checksum << 1 ^ (0x104C11DB7 if checksum >> 31 else 0)
    page[22:26] = checksum.to_bytes(4, "little")
    path.write_bytes(content[:start] + page)

    records = list(streamer.annotate(path, model=general))

    assert not of_type(records, "gap")
    assert records[-1]["seconds"] == pytest.approx(2.5, abs=0.1)


def test_the_picture_is_missing_once_the_video_has_ended(base_clip, clean, tmp_path):
    records = annotate(ffmpeg(f"-i {base_clip} -c:v copy -af apad=whole_dur=90 -ar 8000", tmp_path / "x.mp4"))
    assert_same_events(records, clean)
    assert records[-1]["seconds"] == pytest.approx(90, abs=0.5)


@pytest.mark.parametrize(("degrees", "undo"), [(90, "transpose=1"), (180, "hflip,vflip"), (270, "transpose=2")])
def test_phone_video_is_analysed_upright(degrees, undo, base_clip, tmp_path):
    sideways = ffmpeg(f"-i {base_clip} -t 1 -vf {undo} {X264}", tmp_path / "sideways.mp4")
    sideways = rotated(sideways, degrees, tmp_path / "tagged.mp4")
    as_ffmpeg_shows_it = ffmpeg(f"-i {sideways} -frames:v 1", tmp_path / "upright.png")
    turned, upright = (
        next(FileSource(p).read(DecodeRequirements(picture=True))).picture for p in (sideways, as_ffmpeg_shows_it)
    )
    assert turned.size == upright.size == (480, 320)
    assert np.abs(turned.rgb(96, 64) - upright.rgb(96, 64).astype(int)).mean() < 2


@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_are_analysed_upright(orientation, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.open(photo("china")).save(path := tmp_path / "photo.jpg", exif=exif, quality=95)
    expected = np.array(ImageOps.exif_transpose(Image.open(path)).resize((64, 64), Image.BOX), int)
    found = next(FileSource(path).read(DecodeRequirements(picture=True))).picture.rgb(64, 64)
    assert min(np.abs(found - expected).mean(), np.abs(found[:, ::-1] - expected).mean()) < 4  # a mirror is no matter


def test_a_tiled_heic_photo_is_seen_whole_or_refused(general, tmp_path):
    pillow_heif.register_heif_opener()
    image, quickly = Image.open(photo("china")), {"tile_size": 256, "enc_params": {"preset": "ultrafast"}}
    image.save(tmp_path / "phone.heic", thumbnails=[320], **quickly)
    found = next(FileSource(tmp_path / "phone.heic").read(DecodeRequirements(picture=True))).picture.rgb(32, 32)
    assert np.abs(found - np.array(image.resize((32, 32), Image.BOX), int)).mean() < 5
    assert annotate(tmp_path / "phone.heic")[0]["still"]
    image.save(tmp_path / "bare.heic", **quickly)
    with pytest.raises(streamer.SourceError, match="save it as JPEG"):
        annotate(tmp_path / "bare.heic")


@pytest.mark.parametrize(
    "name", ["starts late.mkv", "starts at an hour.ts", "fragmented.mp4", "dashcam.avi", "old.flv"]
)
def test_random_damage_gives_seconds_in_order_or_a_clear_error(name, base_clip, tmp_path):
    whole = ffmpeg(f"-i {base_clip} -t 5 {VARIANTS[name].replace('-c:v mjpeg', '-c:v mjpeg -r 2')}", tmp_path / name)
    data, rng = np.fromfile(whole, np.uint8), np.random.default_rng(0)
    for _ in range(ROUNDS_OF_DAMAGE):
        damaged = data.copy()
        reach = rng.choice([2000, len(data)])
        damaged[rng.integers(0, reach, 20)] = rng.integers(0, 256, 20)
        damaged.tofile(path := tmp_path / f"damaged-{name}")
        with contextlib.suppress(streamer.SourceError):
            items = list(FileSource(path, skim=True).read(DecodeRequirements(True, True, frozenset({10}), True)))
            assert [item.start for item in items] == [0, *(item.end for item in items)][:-1]
            assert len(items) < 500


def test_real_rotated_and_variable_rate_clips():
    assert next(FileSource(real_data("clips/rotated.mp4")).read(DecodeRequirements(picture=True))).picture.size == (
        1080,
        1920,
    )
    *_, last = FileSource(real_data("clips/variable-rate.mp4")).read(DecodeRequirements(picture=True))
    assert last.end == pytest.approx(8.73, abs=0.05)


def test_damaged_packets_are_counted_and_passed_over(base_clip, clean, tmp_path):
    frequent_keys = ffmpeg(f"-i {base_clip} -c:v libx264 -preset superfast -g 5 -crf 30", tmp_path / "whole.mp4")
    records = annotate(ffmpeg(f"-i {frequent_keys} -c copy -bsf:v noise=amount=3000", tmp_path / "damaged.mp4"))
    assert concepts_in(records) == clean.keys()
    assert records[-1]["damaged_packets"] > 0 and records[-1]["seconds"] == pytest.approx(12, abs=0.5)


@pytest.mark.parametrize(
    "name", ["-c copy -movflags +faststart x.mp4", "-c copy x.mkv", "-c copy x.flv", "-c:v mjpeg -r 5 -c:a mp3 x.avi",
             "-vn x.mp3", "-vn x.wav", "-vn x.flac"],
)  # fmt: skip
def test_a_file_cut_short_says_so(name, base_clip, general, tmp_path):
    options, _, name = name.rpartition(" ")
    whole = ffmpeg(f"-i {base_clip} {options}", tmp_path / name)
    assert annotate(whole)[-1]["complete"]
    whole.write_bytes(whole.read_bytes()[: whole.stat().st_size * 6 // 10])
    records = annotate(whole)
    assert not records[-1]["complete"] and "ends early" in records[-1]["problem"]
    assert ("chinese_building" in concepts_in(records)) == ("-vn" not in options)


def test_cover_art_is_not_video(base_clip, general, tmp_path):
    song = ffmpeg(f"-i {base_clip} -i {photo('flower')} -map 0:a -map 1 -c:v copy", tmp_path / "song.mp3")
    records = annotate(song)
    assert not records[0]["picture"] and not concepts_in(records)
    assert beep_span(song) == pytest.approx((4, 5), abs=0.1)


def test_the_default_sound_track_is_heard(base_clip, tmp_path):
    tracks = "-map 1:a -map 0:a -disposition:a:0 0 -disposition:a:1 default -t 12"
    path = ffmpeg(f"-i {base_clip} -f lavfi -i anoisesrc {tracks} -c:a flac", tmp_path / "two.mka")
    assert beep_span(path) == pytest.approx((4, 5), abs=0.1)


@pytest.mark.parametrize(
    "options", ["-t 1 x.mp4", "-t 0.08 x.mp4", "-frames:v 1 x.png", "-frames:v 1 x.webp", "-frames:v 1 x.bmp"]
)
def test_less_than_a_window_is_one_row(options, base_clip, general, tmp_path):
    options, _, name = options.rpartition(" ")
    records = annotate(ffmpeg(f"-i {base_clip} {options}", tmp_path / name), scores=True)
    assert concepts_in(records) == {"chinese_building"}
    assert len(of_type(records, "scores")) == 1


def test_silence_and_black_give_no_events_and_no_nan(general, tmp_path):
    path = ffmpeg(f"-f lavfi -i color=black:d=6 -f lavfi -i anullsrc=d=6 {X264}", tmp_path / "nothing.mp4")
    records = list(streamer.annotate(path, scores=True))
    assert not concepts_in(records) and records[-1]["sound_level"] == -120
    assert np.isfinite([list(row["scores"].values()) for row in of_type(records, "scores")]).all()


def test_the_summary_shows_the_sound_level(general, tmp_path):
    path = ffmpeg("-f lavfi -i aevalsrc=0.01*sin(2000*t):d=3", tmp_path / "quiet.wav")
    assert list(streamer.annotate(path))[-1]["sound_level"] == pytest.approx(20 * np.log10(0.01 / 2**0.5), abs=0.2)


@pytest.mark.parametrize(
    "name",
    ["12:30:00.jpg", "http:x.jpg", "100%d.jpg", "-x.jpg", "a [1] *?.JPG", "狗 é.jpg", "caf\udce9.jpg", "png.jpg"],
)
def test_awkward_names(name, general, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ffmpeg(f"-i {photo('flower')}", "really.png") if name == "png.jpg" else photo("flower"), name)
    records = annotate(name)
    assert concepts_in(records) == {"flower"} and records[0]["source"] == name
