from dataclasses import replace

import numpy as np
import pytest

import streamer
from streamer.model.concept import Concept
from streamer.model.file import load_model
from streamer.model.scorers import Corrected, Rbf
from streamer.training.labels import Row
from tests.support import concepts_in, ffmpeg, of_type, photo, real_data, spans_in
from tests.training.made import BANDS, PITCHES, folders, sound, table

HEADER = "path,labels,unsure,absent,start,end"


@pytest.fixture
def base(tmp_path):
    """Takes a low tone with a middle one for `hum`, and misses the middle one alone."""
    return streamer.train(folders(tmp_path / "base", hum="low", beep="high", none=""), views=BANDS)


@pytest.fixture
def recording(tmp_path):
    quiet = [""] * 10
    return sound(tmp_path / "a.wav", [*quiet, *["low"] * 5, *quiet, *["low+mid"] * 5, *quiet, *["mid"] * 5, *quiet])


def starts(path, model, concept):
    return [start for start, _ in spans_in(streamer.annotate(path, model=model)).get(concept, [])]


def test_one_marked_false_event_goes_away_and_the_true_one_stays(tmp_path, base, recording):
    true, false = spans_in(streamer.annotate(recording, model=base))["hum"]
    labels = table(tmp_path / "l.csv", HEADER, f"a.wav,,*,hum,{false[0]},{false[1]}")
    streamer.train(labels, tmp_path / "m.model", base=base)
    assert spans_in(streamer.annotate(recording, model=tmp_path / "m.model"))["hum"] == [pytest.approx(true, abs=1)]
    assert not starts(sound(tmp_path / "again.wav", ["low+mid"] * 5, seed=5), tmp_path / "m.model", "hum")
    assert load_model(tmp_path / "m.model").about["concepts"]["hum"]["advice"] == "corrected 1 of 1 mistakes"


def test_a_missed_event_is_found(tmp_path, base, recording):
    assert not starts(recording, base, "beep")
    model = streamer.train(table(tmp_path / "l.csv", HEADER, "a.wav,beep,*,,40,45"), base=base)
    assert starts(recording, model, "beep") == [pytest.approx(40, abs=1)]
    assert model.concepts["hum"] is base.concepts["hum"]


def test_contradictions_are_reported(tmp_path, base, recording, caplog):
    (tmp_path / "b.wav").write_bytes(recording.read_bytes())
    streamer.train(table(tmp_path / "l.csv", HEADER, "a.wav,hum,*,,11,14", "b.wav,,*,hum,11,14"), base=base)
    assert "is still wrong here" in caplog.text


def test_one_span_adds_a_concept_and_leaves_the_others_alone(tmp_path, base, recording, caplog):
    model = streamer.train(table(tmp_path / "l.csv", HEADER, "a.wav,whine,*,,40,45"), base=base, views=BANDS)
    assert "row 2: this is the only example of 'whine'" in caplog.text
    assert starts(recording, model, "whine")[-1] == pytest.approx(40, abs=1)
    assert min(starts(recording, model, "whine")) > 20
    assert model.views.keys() == {"bands"}
    assert all(model.concepts[name] is concept for name, concept in base.concepts.items())


def test_the_shipped_model_unlearns_one_event_and_scores_all_else_as_before(tmp_path, general, base_clip):
    def scores(model):
        return of_type(list(streamer.annotate(base_clip, model=model, scores=True)), "scores")

    [(start, end)] = spans_in(streamer.annotate(base_clip))["flower"]
    lines = f"{base_clip},,*,flower,{start},{end}", f"{base_clip},temple,*,,0,4"
    model = streamer.train(table(tmp_path / "l.csv", HEADER, *lines), base=general)
    before = concepts_in(streamer.annotate(base_clip))
    assert concepts_in(streamer.annotate(base_clip, model=model)) == before - {"flower"} | {"temple"}
    for old, new in zip(scores(general), scores(model), strict=True):
        assert new["scores"]["chinese_building"] == pytest.approx(old["scores"]["chinese_building"], abs=0.02)


def test_the_result_says_what_changed_in_the_marked_spans_and_beside_them(tmp_path, base):
    quiet = [""] * 10
    path = sound(tmp_path / "a.wav", [*quiet, *["low+mid"] * 5, *quiet, *["low+mid"] * 5, *quiet, *["low"] * 5])
    labels = table(tmp_path / "l.csv", HEADER, "a.wav,,*,hum,8,17", "a.wav,hum,*,,41,45")
    model = streamer.train(labels, base=base)
    note = model.about["concepts"]["hum"]
    false, true = note["spans"]
    assert (false["file"], false["start"], false["was_right"], false["right"]) == ("a.wav", 8, False, True)
    assert false["after"] < note["threshold"] < false["before"]
    assert true["was_right"] and true["right"] and true["before"] == true["after"]
    assert {(change["change"], round(change["start"] / 5)) for change in note["elsewhere"]} == {("removed", 5)}
    assert starts(path, model, "hum") == [pytest.approx(40, abs=1)]


def test_a_correction_stops_short_of_what_the_model_was_taught(tmp_path, base):
    ffmpeg("-f lavfi -i aevalsrc='0.2*sin(2*PI*300*t)+0.04*sin(2*PI*900*t):d=5'", tmp_path / "a.wav")
    model = streamer.train(table(tmp_path / "l.csv", HEADER, "a.wav,,*,hum,,"), base=base)
    assert starts(tmp_path / "a.wav", base, "hum") and not starts(tmp_path / "a.wav", model, "hum")
    assert all(starts(path, model, "hum") for path in (tmp_path / "base/hum").iterdir())
    assert not model.about["concepts"]["hum"]["not_kept"]


def test_a_verdict_on_one_sense_takes_effect(tmp_path, base, recording):
    model = streamer.train(table(tmp_path / "l.csv", HEADER, "a.wav,,*,hum:heard,23,32"), base=base)
    assert starts(recording, model, "hum") == [pytest.approx(10, abs=1)]


def test_a_verdict_can_be_changed(tmp_path, base, recording):
    first = streamer.train(table(tmp_path / "l.csv", HEADER, "a.wav,,*,hum,24,31"), base=base)
    second = streamer.train(table(tmp_path / "l.csv", HEADER, "a.wav,hum,*,,24,31"), base=first)
    assert len(starts(recording, second, "hum")) == 2
    assert second.about["concepts"]["hum"]["not_kept"] == [{"file": "a.wav", "start": 24, "end": 31, "present": False}]


def test_ten_rounds_leave_every_mark_right(tmp_path, base, monkeypatch):
    model, marks = base, []
    for number in range(10):
        monkeypatch.setitem(PITCHES, "new", 500 + 200 * number)
        tones, present = [("low+new", False), ("new", True)][number % 2]
        path = sound(tmp_path / f"{number}.wav", [*[""] * 6, *[tones] * 4, *[""] * 6], seed=number)
        line = f"{path},hum,*,,6,10" if present else f"{path},,*,hum,4,12"
        streamer.train(table(tmp_path / "l.csv", HEADER, line), tmp_path / f"{number}.model", base=model)
        model, marks = tmp_path / f"{number}.model", [*marks, (path, present)]
    assert all(bool(starts(path, base, "hum")) != present for path, present in marks)
    assert all(bool(starts(path, model, "hum")) == present for path, present in marks)
    assert all(starts(path, model, "hum") for path in (tmp_path / "base/hum").iterdir())
    assert not any(starts(path, model, "hum") for path in (tmp_path / "base/none").iterdir())


def test_one_wrong_motion_event_leaves_other_movement_alone(tmp_path, general):
    def scene(name, backdrop):
        """A square crosses the top at 2 s and again at 12 s, and a bar crosses the bottom at 22 s."""
        passes = [("red", "50x50", 20, 2), ("red", "50x50", 20, 12), ("blue", "40x90", 130, 22)]
        inputs = " ".join(f"-f lavfi -i color={colour}:{size}:r=10" for colour, size, *_ in passes)
        chain = "".join(f"[v];[v][{n}]overlay=(t-{at})*90-50:{y}" for n, (*_, y, at) in enumerate(passes, 1))
        options = f"-loop 1 -r 10 -i '{photo(backdrop)}' {inputs} -filter_complex [0]scale=320:240{chain}"
        return ffmpeg(f"{options} -t 30 -pix_fmt yuv420p -preset ultrafast", tmp_path / name)

    def moving(path, model):
        found = spans_in(streamer.annotate(path, model=model, concepts="motion", pad=0, gap=0))
        return [round(start / 10) for start, _ in found.get("motion", [])]

    marked, other = scene("a.mp4", "china"), scene("b.mp4", "flower")
    assert moving(marked, general) == moving(other, general) == [0, 1, 2]
    model = streamer.train(table(tmp_path / "l.csv", HEADER, "a.mp4,,*,motion,0,9"), base=general)
    assert (moving(marked, model), moving(other, model)) == ([2], [0, 1, 2])
    ordinary = model.about["concepts"]["motion"]["ordinary"]
    assert ordinary["windows"] > 100 and not ordinary["reached"]


@pytest.mark.parametrize("concept", ["motion", "speech", "music", "person"])
def test_one_wrong_event_of_real_video_goes_and_the_others_stay(general, concept):
    paths = sorted(real_data("everyday").glob("*/*.mp4"))[::20]

    def found(model):
        return [spans_in(streamer.annotate(path, model=model, concepts=concept)).get(concept, []) for path in paths]

    before = found(general)
    first, *others = [number for number, spans in enumerate(before) if spans]
    after = found(streamer.train([Row(paths[first], absent=frozenset({concept}))], base=general))
    assert others and after == [*before[:first], [], *before[first + 1 :]]


def test_an_event_that_no_model_made_is_refused_with_the_reason(tmp_path, base, recording):
    with pytest.raises(streamer.StreamerError, match=r"no concept 'glass' to correct; events of --keywords, --sounds"):
        streamer.train(table(tmp_path / "l.csv", HEADER, "a.wav,,*,glass,1,3"), base=base)


def test_a_model_that_the_last_release_corrected_can_be_corrected_again(tmp_path, base, recording):
    voter = base.concepts["hum"].voters["bands"]
    residual = Rbf(np.ones(20, np.float32), np.eye(1, 20, dtype=np.float32), np.ones(1, np.float32), 0.0)
    old = Concept({"bands": replace(voter, scorer=Corrected(voter.scorer, residual))})
    model = streamer.train(
        table(tmp_path / "l.csv", HEADER, "a.wav,,*,hum,23,32"), base=replace(base, concepts={"hum": old})
    )
    assert starts(recording, model, "hum") == [pytest.approx(10, abs=1)]
