import pytest

import streamer
from streamer.model.file import load_model
from tests.support import concepts_in, of_type, spans_in
from tests.training.made import BANDS, folders, sound, table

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
