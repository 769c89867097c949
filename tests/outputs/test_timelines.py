"""Timelines and SubRip, read back by other programs' readers and compared with FFmpeg's frames and timecodes."""

import io
import itertools
import logging
import shutil
import sys
from fractions import Fraction

import pytest
import srt
from hypothesis import given
from hypothesis import strategies as st

import streamer
from streamer.errors import StreamerError, UsageError
from streamer.events.records import Shot, Timebase, Utterance
from streamer.outputs.edits import write_hits
from streamer.speech.subtitles import subtitles_beside
from tests.outputs.made import end, enter, exported, header, leave, log_of, summary, tracking
from tests.support import ffmpeg

otio = pytest.importorskip("opentimelineio")
NTSC = Fraction(30000, 1001)
CUTS = [0, 37, 101, 150]
PATTERNS = ("testsrc2=", "smptebars=", "rgbtestsrc=")


def film(path, rate=NTSC, options="", before=""):
    shots = zip(PATTERNS, itertools.pairwise(CUTS), strict=True)
    graph = "".join(f"{name}s=160x90:r={rate},trim=end_frame={b - a}[s{a}];" for name, (a, b) in shots)
    graph += f"[s0][s37][s101]concat=3,settb=1/({rate}),setpts=N,format=yuv420p"
    inputs = f'{before} -f lavfi -i "{graph}" -f lavfi -i sine=d={float(150 / rate)}'
    return ffmpeg(f"{inputs} -fps_mode passthrough -c:v libx264 -preset veryfast {options}", path)


def read(text, form, rate=NTSC):
    if form == "otio":
        return otio.adapters.read_from_string(text)
    return otio.adapters.read_from_string(text, "cmx_3600", rate=float(rate))


def frames(track):
    """The source's frames in each clip."""
    spans = [clip.source_range for clip in track.find_clips()]
    return [(span.start_time.value, span.end_time_exclusive().value) for span in spans]


@pytest.mark.parametrize(
    ("name", "rate", "timecode", "before"),
    [
        ("a.mp4", NTSC, None, ""),
        ("drop.mov", NTSC, "00:59:58;07", ""),
        ("non-drop.mov", NTSC, "10:00:59:15", ""),
        ("late.mkv", Fraction(24000, 1001), "01:00:00:00", "-itsoffset 0.5"),
        ("a.ts", Fraction(60000, 1001), None, ""),
        ("a.avi", Fraction(25), None, ""),
        ("a.h264", Fraction(25), None, ""),
    ],
)
def test_shots_read_back_to_the_frame(name, rate, timecode, before, tmp_path):
    path = film(tmp_path / name, rate, f"-timecode '{timecode}'" if timecode else "", before)
    list(streamer.annotate(path, shots=True, concepts="none", output=(log := tmp_path / "log.jsonl")))
    first = otio.opentime.from_timecode(timecode, float(rate)).value if timecode else 0
    expected = list(itertools.pairwise(first + cut for cut in CUTS))
    for form in ("otio", "edl"):
        streamer.convert(log, output := tmp_path / f"out.{form}")
        track = read(output.read_text(), form, rate).tracks[0]
        assert frames(track) == expected and track.duration().rate == pytest.approx(float(rate), rel=1e-9)
        assert track[0].media_reference.target_url == (path.as_uri() if form == "otio" else str(path))
    assert f" {timecode or '00:00:00:00'} " in output.read_text() and track[0].name == name
    assert ("FCM: DROP FRAME" in output.read_text()) == (name == "drop.mov")
    streamer.convert(log, tmp_path / "out.srt")
    cues = list(srt.parse((tmp_path / "out.srt").read_text()))
    edges = [cues[0].start, *(cue.end for cue in cues)]
    assert [round((edge - edges[0]).total_seconds() * rate) for edge in edges] == CUTS


@given(
    st.sampled_from([NTSC, 2 * NTSC, Fraction(24000, 1001), Fraction(25), Fraction(50)]),
    st.sets(st.integers(0, 300_000), min_size=2, max_size=6).map(sorted),
    st.integers(0, 1_500_000),
    st.booleans(),
)
def test_any_frames_of_a_long_film_read_back(rate, edges, first, drops):
    drops &= rate in (NTSC, 2 * NTSC)
    timecode = otio.opentime.to_timecode(otio.opentime.RationalTime(first, float(rate)), float(rate), drops)
    records = [header("a.mov", timebase=Timebase(f"{rate.numerator}/{rate.denominator}", 0.021, timecode))]
    for number, pair in enumerate(itertools.pairwise(edges), 1):
        start, stop = (round(float(edge / rate) + 0.021, 3) for edge in pair)
        records.append(Shot(source="a.mov", id=number, start=start, end=stop))
    for form in ("otio", "edl"):
        track = read(exported(form, records), form, rate).tracks[0]
        assert frames(track) == list(itertools.pairwise(first + edge for edge in edges))


def test_events_lie_at_their_own_times_with_their_sound_and_an_edl_strings_them_together():
    records = log_of("a.mp4", [("dog", 1.0, 5.0), ("car", 4.0, 7.0), ("dog", 9.0, 12.0)], timebase=Timebase("25/1"))
    timeline = read(exported("otio", records), "otio")
    tracks = {track.name: track for track in timeline.tracks}
    spans = {"car": [(100, 175)], "dog": [(25, 125), (225, 300)], "sound": [(25, 175), (225, 300)]}
    assert {name: frames(track) for name, track in tracks.items()} == spans and tracks["sound"].kind == "Audio"
    assert all(clip.range_in_parent() == clip.source_range for track in tracks.values() for clip in track.find_clips())
    assert tracks["car"][1].metadata["streamer"]["score"] == 0.9
    (track,) = read(exported("edl", records), "edl", 25).tracks
    assert frames(track) == [(25, 125), (100, 175), (225, 300)] and track.duration().value == 250
    assert list(track[1].metadata["cmx_3600"]["comments"]) == ["COMMENT: car"]


def test_beside_shots_an_edl_marks_events():
    shots = [Shot(source="a", id=1, start=0, end=4), Shot(source="a", id=2, start=4, end=9)]
    records = [header("a", timebase=Timebase("25/1")), *shots, end("a", 1, "dog", 4.0, 8.0)]
    first, second = read(exported("edl", records), "edl", 25).tracks[0]
    assert [(one.name, one.marked_range.start_time.value) for one in second.markers] == [("DOG", 100)]
    assert not first.markers


def test_visits_that_overlap_get_tracks_of_their_own():
    records = [tracking("a"), enter("a", 1, 1.0), enter("a", 2, 2.0), leave("a", 1, 1.0, 3.0), leave("a", 2, 2.0, 4.0)]
    tracks = read(exported("otio", [*records, summary("a", 9)]), "otio").video_tracks()
    assert list(map(frames, tracks)) == [[(25, 75)], [(50, 100)]]


@pytest.mark.parametrize(("rate", "counted", "warned"), [("15/1", 30, False), ("25/2", 25, False), ("120/1", 60, True)])
def test_a_rate_without_a_timecode_is_counted_at_another(rate, counted, warned, caplog):
    text = exported("edl", log_of("a", [("dog", 2.0, 4.0)], timebase=Timebase(rate)))
    assert frames(read(text, "edl", counted).tracks[0]) == [(2 * counted, 4 * counted)]
    assert ("not exact" in caplog.text) == warned


@pytest.mark.parametrize("form", ["otio", "edl"])
def test_nothing_found_sound_alone_and_odd_names(form):
    assert not read(exported(form, log_of("a.mp4", [])), form).find_clips()
    name = "犬 #1\n002  AX V C\udcff.wav"
    (track,) = read(exported(form, log_of(name, [("dog", 2.0, 4.0)], picture=False)), form, 25).tracks
    assert (track.kind, frames(track)) == ("Audio", [(50, 100)])


def test_hits_follow_one_another_best_first(tmp_path, caplog):
    caplog.set_level(logging.WARNING)
    one, other = film(tmp_path / "a.mov", options="-timecode '01:00:00;00'"), film(tmp_path / "clip.mp4")
    hits = [
        {"source": str(one), "start": 2.002, "end": 4.004, "score": 0.9},
        {"source": "porch", "path": other, "offset": 100.0, "start": 101.001, "end": 102.002, "text": "dog"},
        {"source": "unplugged.mp4", "start": 0, "end": 1},
    ]

    def written(form):
        write_hits(hits, form, stream := io.StringIO(), "a horse")
        return stream.getvalue()

    for form in ("otio", "edl"):
        assert frames(read(written(form), form).tracks[0]) == [(107_952, 108_012), (30, 60)]
    assert caplog.text.count("unplugged.mp4: left out") == len(caplog.records) == 2
    cues = [(cue.start.total_seconds(), cue.content) for cue in srt.parse(written("srt"))]
    assert cues == [(0, "3. a horse (unplugged.mp4)"), (2.002, "1. a horse (a.mov)"), (101.001, "2. dog (porch)")]


def test_subrip_is_in_order_holds_no_tags_and_is_not_taken_for_speech(tmp_path):
    first = header("a")
    first.settings |= {"shots": True, "speech": "en"}
    said = Utterance(source="a", start=70.0, end=71.0, text="<b>{\\an8}\n\n-->")
    records = [first, end("a", 1, "dog", 1.0, 3.0), said, Shot(source="a", id=1, start=0, end=80)]
    (path := tmp_path / "a.srt").write_text(exported("srt", records))
    assert [cue.content for cue in srt.parse(path.read_text())] == ["shot 1", "dog", '"[b](\\an8) --]"']
    assert ffmpeg(f"-i {path}", tmp_path / "copy.vtt").read_text().count("-->") == 3
    assert subtitles_beside(tmp_path / "a.mp4") is None


@pytest.mark.parametrize("form", ["otio", "edl", "srt"])
def test_an_export_replaces_an_export_and_never_the_editor_s_work(form, tmp_path):
    def annotate():
        list(streamer.annotate(path, shots=True, concepts="none", output=output))

    path, output = film(tmp_path / "a.mp4"), tmp_path / f"cut.{form}"
    annotate()
    annotate()
    if form == "srt":
        output.write_text(srt.compose(srt.parse(output.read_text())))
    else:
        timeline = read(output.read_text(), form)
        del timeline.tracks[0][1]
        otio.adapters.write_to_file(timeline, str(output))
    kept = shutil.copy(output, tmp_path / "kept")
    with pytest.raises(UsageError, match="would be overwritten"):
        annotate()
    assert output.read_bytes() == kept.read_bytes()


def test_a_missing_extra_is_named_before_any_work(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "opentimelineio", None)
    with pytest.raises(StreamerError, match="--extra editing"):
        next(streamer.annotate("a.mp4", shots=True, concepts="none", output=tmp_path / "a.edl"))
    assert not list(tmp_path.iterdir())
