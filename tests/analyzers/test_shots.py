"""Cuts, fades and dissolves that FFmpeg makes between moving views of real photos."""

import itertools

import pytest

import streamer
from streamer.errors import UsageError
from tests.support import ffmpeg, of_type, photo
from tools.cameras import CAMERA_CODECS, MockCamera, Play

RATE = 30000 / 1001
VIEWS = [("china", "n*2", 0), ("flower", "100+n", "100+n/2"), ("china", "300-n", 240), ("flower", 0, "n")]


def film(path, lengths, joined, options="-c:v libx264 -preset ultrafast -bf 2 -g 40"):
    """`joined` is a filter graph over the shots [s0], [s1]..."""
    inputs, graph = "", ""
    for number, (length, (name, x, y)) in enumerate(zip(lengths, itertools.cycle(VIEWS))):
        inputs += f"-framerate 30000/1001 -i {photo(name)} "
        graph += f"[{number}]format=yuv420p,loop={length - 1}:1,crop=256:144:'min({x},380)':'min({y},280)'[s{number}];"
    return ffmpeg(f'{inputs} -filter_complex "{graph}{joined},format=yuv420p" -r 30000/1001 {options}', path)


def cut_together(path, lengths, after="", **more):
    joined = "".join(f"[s{number}]" for number in range(len(lengths))) + f"concat={len(lengths)},setpts=N/TB/{RATE}"
    return film(path, lengths, joined + after, **more)


def shots(source, **options):
    return of_type(streamer.annotate(source, shots=True, concepts="none", **options), "shot")


def frames(*times):
    return [round(time * RATE) for time in times]


def edges(found):
    assert [one["end"] for one in found[:-1]] == [one["start"] for one in found[1:]]
    assert [one["id"] for one in found] == list(range(1, len(found) + 1))
    return frames(found[0]["start"], *(one["end"] for one in found))


def test_cuts_fall_on_their_frames_in_long_quick_and_last_shots(tmp_path):
    lengths = [149, 150, 151, 8, 8, 8, 8, 120, 149, 149, 2]  # the last lies in the sliver after second 30
    found = shots(cut_together(tmp_path / "a.mp4", lengths))
    assert edges(found) == [0, *itertools.accumulate(lengths)]
    assert [one.get("transition") for one in found] == [None] + ["cut"] * 10


@pytest.mark.parametrize(("effect", "kind"), [("fadeblack", "fade"), ("fadewhite", "fade"), ("fade", "dissolve")])
@pytest.mark.parametrize("seconds", [0.5, 1.5])
def test_a_gradual_transition_is_one_boundary_with_its_span(effect, kind, seconds, tmp_path):
    _, second = shots(film(tmp_path / "a.mp4", [120, 120], f"[s0][s1]xfade={effect}:{seconds}:2"))
    assert second["transition"] == kind and 2 <= second["start"] <= 2 + seconds
    assert second["during"] == pytest.approx([2, 2 + seconds], abs=0.3)


def test_a_fade_s_span_is_right_to_a_frame_and_those_at_the_ends_of_a_film_are_no_boundary(tmp_path):
    joined = "[s0]fade=in:0:20,fade=out:70:20[a];[s1]fade=in:0:20,fade=out:69:20[b];[a][b]concat"
    first, second = shots(film(tmp_path / "a.mp4", [90, 90], joined))
    assert edges([first, second]) == [0, 90, 180]
    assert frames(*first["during"], *second["during"]) == pytest.approx([0, 20, 71, 110], abs=1)


def test_a_long_black_is_a_shot(tmp_path):
    found = shots(film(tmp_path / "a.mp4", [150, 60], "[s0]fade=out:30:20[a];[s1]fade=in:0:20[b];[a][b]concat"))
    assert edges(found) == pytest.approx([0, 50, 151, 210], abs=1)


@pytest.mark.parametrize(
    "disturbance",
    [
        "eq=brightness=0.7:enable='between(n,40,42)'",
        "colorchannelmixer=rr=0.5:gg=0.5:bb=0.5:enable='gte(n,40)'",
        "crop=200:120:'20*gte(n,40)/2':0",
        "fps=3,fps=30000/1001",
        "noise=alls=40:allf=t",
    ],
    ids=["flash", "light", "jolt", "repeated frames", "noise"],
)
def test_what_is_no_cut(disturbance, tmp_path):
    assert len(shots(cut_together(tmp_path / "a.mp4", [90], f",{disturbance}"))) == 1


def test_plain_colours_slides_and_sources_without_frames(tmp_path):
    colours = ffmpeg("-f lavfi -i color=red:d=1[a];color=blue:d=1[b];[a][b]concat", tmp_path / "colours.mp4")
    assert [one["start"] for one in shots(colours)] == [0, 1]
    slides = film(tmp_path / "slides.mp4", [1] * 4, "[s0][s1][s2][s3]concat=4,setpts=N*2/TB", "-r 0.5")
    assert [one["start"] for one in shots(slides)] == [0, 2, 4, 6]
    assert shots(ffmpeg("-f lavfi -i sine=d=2", tmp_path / "a.wav")) == shots(photo("china")) == []


def test_other_analyzers_and_a_duration_change_no_cut(tmp_path):
    path = cut_together(tmp_path / "a.mkv", [40, 33, 40])
    together = list(streamer.annotate(path, shots=True, concepts="motion"))
    assert of_type(together, "shot") == shots(path) == shots(path, every_frame=True)
    assert of_type(together, "end") == of_type(streamer.annotate(path, concepts="motion"), "end")
    assert [one["end"] for one in shots(path, duration=2.3)] == [1.335, 2.3]
    with pytest.raises(UsageError, match="--fast"):
        shots(path, fast=True)


def test_a_stream_has_shots_too(tmp_path):
    path = cut_together(tmp_path / "a.mkv", [45, 33, 150], options=f"-f lavfi -i sine=d=7 -g 30 {CAMERA_CODECS}")
    with MockCamera(path, Play(speed=2)) as camera:
        _, second, _ = shots(camera.url, duration=4)
    assert frames(second["end"] - second["start"]) == [33] and second["run"]
