"""Tracking through files, cameras and the MOTChallenge format."""

import subprocess
import time

import numpy as np
import pytest

import streamer
from streamer.errors import UsageError
from streamer.media.picture import Picture
from streamer.media.second import DecodeRequirements, Second, TimedPicture
from streamer.media.timeline import Timeline
from streamer.sources.live.health import Health
from streamer.sources.live.shedding import Shedder
from tests.objects.stage import GREEN, HEIGHT, RED, WIDTH, Actor, draw, walk
from tests.sources.rig import signals
from tests.support import ffmpeg, of_type, program, rotated
from tools.bench.usual_tracking import ByteTrack
from tools.cameras import MockCamera
from tools.idf1 import idf1

pytestmark = pytest.mark.usefixtures("detector")
RATE, FRAMES = 25, 150
ACTORS = (
    Actor(RED, walk((0, 0.1, 0.7), (6, 0.9, 0.7)), (0.12, 0.4)),
    Actor(GREEN, walk((1, 0.9, 0.9), (6, 0.2, 0.9)), (0.12, 0.4)),
)
TRUTH = np.array(
    [
        [frame + 1, number, *box[:2] * [WIDTH, HEIGHT], *(box[2:] - box[:2]) * [WIDTH, HEIGHT], 1]
        for frame in range(FRAMES)
        for number, actor in enumerate(ACTORS)
        if (box := actor.box(frame / RATE)) is not None
    ]
)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("stage") / "stage.mp4"
    options = f"-v error -f rawvideo -pix_fmt rgb24 -s {WIDTH}x{HEIGHT} -r {RATE} -i - -pix_fmt yuv420p -g 25 -crf 15"
    pixels = b"".join(draw(ACTORS, frame / RATE).tobytes() for frame in range(FRAMES))
    subprocess.run([program("ffmpeg"), *options.split(), path], input=pixels, check=True)
    return path


def run(source, **settings):
    return list(streamer.annotate(source, **{"objects": "person", "concepts": "none"} | settings))


def about_objects(records):
    return [record | {"source": ""} for record in records if "track" in record]


def mot(source, folder):
    run(source, output=folder / "found.mot.txt")
    return np.loadtxt(folder / "found.mot.txt", delimiter=",")


def test_mot_text_has_a_box_for_every_frame_and_is_as_good_as_bytetrack(clip, tmp_path, detector):
    reference = ByteTrack()
    for frame in range(0, FRAMES, 5):
        found = detector(draw(ACTORS, frame / RATE))
        reference.update(frame + 1, found.boxes * ([WIDTH, HEIGHT] * 2), found.scores[:, 0])
    found = mot(clip, tmp_path)
    assert found[found[:, 1] == 1, 0].tolist() == list(range(1, FRAMES + 1))
    assert idf1(TRUTH, found) > 0.95 and idf1(TRUTH, found) >= idf1(TRUTH, reference.rows()) > 0.5


def test_idf1_counts_a_swap_of_numbers():
    swapped = TRUTH.copy()
    swapped[swapped[:, 0] > 100, 1] = 1 - swapped[swapped[:, 0] > 100, 1]
    assert idf1(TRUTH, TRUTH) == 1 and idf1(TRUTH, swapped) == pytest.approx((100 + 75) / (150 + 125))


def test_mot_text_is_in_pixels_of_the_upright_picture(clip, tmp_path):
    sideways = ffmpeg(["-i", clip, "-vf", "transpose=clock", "-crf", "15"], tmp_path / "sideways.mp4")
    assert idf1(TRUTH, mot(rotated(sideways, 90, tmp_path / "phone.mp4"), tmp_path)) > 0.95


def test_tracks_depend_on_neither_the_decoding_nor_the_concepts(clip, detector):
    plain = about_objects(run(clip))
    assert len(plain) == 4 and plain == about_objects(run(clip, every_frame=True))
    assert plain == about_objects(run(clip, model=signals(), concepts=()))


def test_a_cameras_file_gives_for_a_recording_what_the_options_give(clip):
    (path := clip.with_name("cameras.toml")).write_text(f'[camera.drive]\nurl = "{clip.name}"\nline.g = ".5,0 .5,1"')
    records = run(path)
    assert records[0]["source"] == "drive" and len(of_type(records, "cross")) == 2
    assert about_objects(records) == about_objects(run(clip, line="g=.5,0 .5,1"))


def test_concepts_see_nothing_of_an_ignored_polygon_in_a_file(tmp_path):
    red = ffmpeg("-f lavfi -i color=red:s=64x64:d=4", tmp_path / "red.mp4")
    assert of_type(list(streamer.annotate(red, model=signals())), "end")
    assert not of_type(list(streamer.annotate(red, model=signals(), ignore="0,0 1,0 1,1")), "end")


def test_a_photo_has_objects_too(clip, tmp_path):
    photo = ffmpeg(["-ss", 2, "-i", clip, "-frames:v", 1], tmp_path / "photo.png")
    assert run(photo)[-1]["counts"]["entered"] == {"person": 2}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"zone": "a=0,0 1,0 1,1"}, "--objects person"),
        ({"format": "mot", "output": "-"}, "needs --objects"),
        ({"concepts": "none"}, "--objects alone"),
    ],
)
def test_settings_that_need_objects_say_so(clip, settings, cause):
    with pytest.raises(UsageError, match=cause):
        streamer.annotate(clip, **{"model": signals()} | settings)


def test_an_overloaded_camera_sheds_tracking_and_keeps_its_sound(clip, tmp_path, detector, monkeypatch):
    size = detector.input_size
    monkeypatch.setattr(detector, "input_size", lambda *shape: time.sleep(0.6) or size(*shape))
    tone = ffmpeg(
        f"-i {clip} -f lavfi -i sine=1000:d=6,volume=4 -bf 0 -g 25 -c:a pcm_alaw -ar 8000", tmp_path / "a.mkv"
    )
    with MockCamera(tone) as camera:
        records = run(camera.url, model=signals(), concepts="tone", duration=9)
    assert records[-1]["dropped"]["tracking"] and of_type(records, "end")
    assert of_type(records, "enter")[0].keys() >= {"run", "time_utc"}
    assert of_type(records, "status")[-1]["counts"]["entered"]["person"]


@pytest.mark.parametrize(("late", "kept"), [(0.1, "ptms"), (0.7, "tms"), (0.8, "ms"), (1.2, "s")])
def test_tracking_is_shed_after_the_concepts_pictures_and_before_sound(late, kept):
    health, picture = Health("cam"), Picture.from_array(draw([], 0))
    health.dropped["tracking"] = 0
    shedder, second = Shedder(health), Second(0, 1, np.ones(9), picture, {10: np.ones(9)})
    tracked = list(shedder.take_picture(TimedPicture(0, picture), late, frozen=False))
    (second,) = shedder.take(second, late, frozen=False)
    assert "p" * bool(second.picture) + "t" * len(tracked) + "m" * len(second.frames) + "s" == kept
    assert second.sound is not None and health.dropped["tracking"] == 1 - len(tracked)


def test_pictures_do_not_pile_up_while_sound_is_late():
    timeline, given = Timeline(DecodeRequirements(sound=True, picture_rate=10), sound_patience=60), []
    for frame in range(500):
        timeline.add_picture(Picture.from_array(np.zeros((8, 8), np.uint8)), frame / 25, 0.04)
        given += [item.time for item in timeline.closed()]
    assert len(given) >= 170 and (np.diff(given) > 0.07).all() and (np.diff(given) < 0.13).all()
