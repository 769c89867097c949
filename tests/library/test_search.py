"""Search by words, concepts and pictures, with filters."""

import json
import math
import random
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.errors import UsageError
from streamer.events.records import Subtitle, Utterance, Word
from streamer.library import Library
from streamer.storage.library.blocks import BLOCK
from streamer.storage.library.filters import Filters
from streamer.storage.library.search import Searcher
from streamer.storage.library.search.pictures import PictureIndex, strengths_in_context
from streamer.storage.library.search.spans import Spans
from streamer.storage.library.store import Store
from tests.library.made import NOON, Camera, unit
from tests.support import cli, ffmpeg, parse_log, photo

SAID = [
    "To be, or not to be",
    "The keepers were running to the lighthouse",
    "A lighthouse is near, AND NOT far",
    "Un café très naïf, Straße",
    "今日は東京タワーに行きます",
    "강아지가 바다에 간다",
    "Привет, как дела?",
    "मेरा कुत्ता कहाँ है",
    "สวัสดีครับผม",
    "مرحبا بالعالم",
    '=HYPERLINK("x") \x1b[31m spreadsheet',
]


@pytest.fixture(scope="module")
def spoken(tmp_path_factory):
    """Line n of SAID is at second 100 n."""
    store = Store(tmp_path_factory.mktemp("spoken"), create=True)
    (camera := Camera(store)).write(
        *(Subtitle(start=100 * n, end=100 * n + 3, text=text) for n, text in enumerate(SAID))
    )
    camera.reach(2000)
    return store


def spans_of(store, text, **filters):
    return [(hit["start"], hit["end"]) for hit in Searcher(store).search(text, Filters(**filters)).hits]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("to be or not to be", 0),
        ("KEEPER runs", 1),
        ('lighthouse" NEAR( AND NOT * far^', 2),
        ("cafe naif strasse", 3),
        ("東京", 4),
        ("강아지", 5),
        ("привет", 6),
        ("कुत्ता", 7),
        ("ครับ", 8),
        ("مرحبا", 9),
    ],
)
def test_words_are_found_in_any_script(spoken, text, line):
    hits, matches_well, _ = Searcher(spoken).search(text)
    assert hits[0]["text"] == SAID[line] and hits[0]["start"] == 100 * line and matches_well


@given(
    st.lists(
        st.sampled_from([*"\"'*^:(){}-+%_\\;\0\ud800 ", "OR", "NEAR", "stems:", "--", "é"]) | st.text(), max_size=8
    )
)
def test_no_text_is_syntax(spoken, parts):
    text = "".join(parts)
    hits = Searcher(spoken).search(f"{text} keepers {text}"[:999], Filters(sources=[text, "porch"])).hits
    assert SAID[1] in [hit["text"] for hit in hits]


def test_a_poor_match_is_called_one(spoken, caplog):
    (hit,) = Library(spoken.folder).search("keepers of a zoo with giraffes")
    assert hit["score"] < 0.1 and "nothing matches well" in caplog.text and "has no embeddings" in caplog.text
    assert Library(spoken.folder).search("京東") == [] == Library(spoken.folder).search("keepers", source="proch")
    assert "did you mean 'porch'" in caplog.text


def test_a_sentence_over_two_subtitles_is_one_hit_and_speech_is_stored_once(store):
    words = [Word("open", 50, 51), Word("sesame", 51, 52)]
    camera = Camera(store)
    camera.write(Subtitle(start=0, end=2, text="I have a"), Subtitle(start=2, end=4, text="red"))
    camera.write(
        Subtitle(start=4.5, end=6, text="balloon"), Utterance(start=50, end=52, text="open sesame", words=words)
    )
    camera.write(*(Subtitle(start=word.start, end=word.end, text=word.word) for word in words))
    assert spans_of(store, "red balloon") == [(2, 6)]
    with store.reading() as sql:
        assert sql.execute("SELECT count(*) FROM words").fetchone()[0] == 4


def test_words_and_concepts_add_up_and_filters_hold(store):
    porch, yard = Camera(store), Camera(store, "yard", origin=NOON + 1000)
    porch.event("dog", 10, 20, score=0.7)
    porch.event("dog", 100, 110, score=0.9)
    porch.write(Subtitle(start=12, end=14, text="good dog"))
    porch.visit(1, "person", 90, 120, [("door", 101, 102), ("door", 104, 108)])
    yard.event("dog:heard", 30, 40, score=0.8)
    yard.event("hot_dog", 300, 310)
    best = Searcher(store).search("dogs").hits[0]
    assert best["matched"].keys() == {"words", "concepts"} and best["score"] > max(best["matched"].values())
    assert spans_of(store, "dogs") == [(10, 20), (100, 110), (30, 40)]
    assert spans_of(store, "dog", sources=["yard"]) == spans_of(store, "dog", since=NOON + 500) == [(30, 40)]
    assert spans_of(store, "dog", since=NOON + 13, until=NOON + 50) == [(13, 20)]
    assert spans_of(store, "dog", concepts=["person"]) == [(100, 110)]
    assert spans_of(store, "dog", zones=["door"]) == [(104, 108)]
    assert spans_of(store, "dog", starred=True) == [] == spans_of(store, "dog", zones=["gate"])


@pytest.mark.parametrize("seed", range(20))
def test_spans_agree_with_looking_at_each(seed):
    rng = random.Random(seed)

    def some(count):
        starts = [(rng.randint(1, 3), rng.randint(0, 90)) for _ in range(count)]
        return np.array([(recording, start, start + rng.randint(1, 15)) for recording, start in starts], float)

    rows, asked = some(seed), some(50)
    expected = [any(r == recording and a < end and b > start for r, a, b in rows) for recording, start, end in asked]
    assert Spans(rows).overlap(*asked.T).tolist() == expected


def test_the_coarse_index_finds_what_an_exact_search_does_as_the_library_grows(store):
    rng, index, camera = np.random.default_rng(0), PictureIndex(), Camera(store)
    scene = unit(rng.normal(size=768))  # a fixed camera's pictures are all much alike
    vectors = unit(scene + 0.3 * unit(rng.normal(size=(4 * BLOCK + 100, 768))))
    for known in 2 * BLOCK + 50, len(vectors):
        camera.sees(vectors[:known])
        for sought in rng.integers(known, size=10):
            query = unit(unit(vectors[sought] - scene) + 4 * unit(rng.normal(size=768)))  # as weak a lead as a text has
            with store.reading() as sql:
                places, _ = index.nearest(sql, query, None, 20)
                late, _ = index.nearest(sql, query, Spans(np.array([[1, 3000, 3020]])), 200)
            assert 2 * (vectors[:known] @ query).argmax() in places[:, 1]
            assert sorted(late[:, 1]) == list(range(3000, 3020, 2))


def test_context_is_of_the_same_recording_and_nearby():
    places = np.array([[1, 0, 4], [1, 4, 8], [1, 100, 104], [2, 0, 4]], float)
    expected = [math.log1p(odds) for odds in (1.5, 1.5, 1, 1)]
    assert strengths_in_context(places, np.zeros(4)) == pytest.approx(expected)
    assert strengths_in_context(places[:0], np.zeros(0)).size == 0


@pytest.mark.parametrize("arguments", [{"text": " "}, {"text": "x" * 1001}, {"top": 0}, {"like": np.zeros((4, 4))}])
def test_a_wrong_query_is_refused(spoken, arguments):
    with pytest.raises(UsageError):
        Library(spoken.folder).search(**{"text": "dog"} | arguments)


def test_the_command_writes_each_form_and_keeps_text_as_text(spoken, tmp_path):
    def search(*options):
        return cli("search", "hyperlink", "spreadsheet", "--library", spoken.folder, *options)

    (hit,) = parse_log(search().stdout)
    assert list(hit)[:4] == ["source", "start", "end", "score"] and hit["text"] == SAID[-1]
    assert "porch" in (line := search("--format", "text").stdout) and "\x1b" not in line
    for name in "hits.json", "hits.json", "hits.csv":
        assert search("-o", tmp_path / name).returncode == 0
    assert json.loads((tmp_path / "hits.json").read_text()) == [hit]
    (tmp_path / "mine.csv").write_text("my,table\n")
    assert search("-o", tmp_path / "mine.csv").returncode == 2 and (tmp_path / "mine.csv").read_text() == "my,table\n"
    assert "no library is there" in cli("search", "dog", "--library", tmp_path / "none").stderr
    assert not (tmp_path / "none").exists()


def test_events_are_listed_and_starred_from_the_command_line(store):
    Camera(store).event("dog", 0, 5)
    (event,) = parse_log(cli("search", "--concept", "dog", "--library", store.folder).stdout)
    assert cli("star", event["id"], "--library", store.folder).returncode == 0 and store.event(event["id"])["starred"]
    assert "has no event 99" in cli("star", 99, "--library", store.folder).stderr


@pytest.fixture(scope="module")
def filmed(network, base_clip, model, tmp_path_factory):
    """A Chinese building until 6 s, then a flower; and a minute of a picture that never changes."""
    folder = tmp_path_factory.mktemp("filmed")
    shutil.copy(base_clip, folder / "holiday.mp4")
    ffmpeg("-f lavfi -i smptebars=s=320x240:r=2:d=60", folder / "bars.mp4")
    with Library(folder / "lib") as library:
        library.add(folder, model=model, no_embeddings=True)
        assert library.add(folder, model=model)["updated"] == 2 and library.add(folder, model=model)["unchanged"] == 2
        yield library


def test_pictures_are_found_by_words_in_any_language_and_by_example(filmed):
    def best(*text, **options):
        hits = [hit for hit in filmed.search(*text, **options) if hit["score"] >= 0.5]
        return [(hit["source"].rpartition("/")[2], hit["start"], round(hit["end"])) for hit in hits]

    assert best("an orange flower") == best("eine Blume") == best(like=photo("flower")) == [("holiday.mp4", 6, 12)]
    assert best("a pagoda by a lake") == [("holiday.mp4", 0, 6)]
    assert best("a television test pattern of colour bars") == [("bars.mp4", 0, 60)]
    assert best("a dog in the snow") == [] == best("an orange flower", source="bars.mp4")
    assert best(like=filmed.thumbnail(filmed.search("a pagoda")[0])) == [("holiday.mp4", 0, 6)]


def test_a_picture_is_embedded_only_when_it_has_changed(filmed):
    with Store(filmed.folder) as store, store.reading() as sql:
        assert sql.execute("SELECT count(*) FROM embeddings").fetchone()[0] == 3


def test_without_the_network_words_and_concepts_are_still_searched(store, tmp_path, monkeypatch):
    camera = Camera(store)
    camera.sees(unit(np.ones((1, 768))))
    camera.event("dog", 0, 5)
    for name in "STREAMER_CACHE", "HF_HOME", "HF_HUB_CACHE":
        monkeypatch.setenv(name, str(tmp_path / "empty"))
    result = cli("search", "a dog", "--library", store.folder, "--offline")
    assert result.returncode == 0 and parse_log(result.stdout)[0]["concepts"] == ["dog"]
    assert "not looked for in pictures" in result.stderr


def test_hits_go_to_an_editing_program_best_first(filmed, tmp_path):
    otio = pytest.importorskip("opentimelineio")
    for name in "hits.otio", "hits.otio", "hits.edl", "hits.srt":
        assert cli("search", "an orange flower", "--library", filmed.folder, "-o", tmp_path / name).returncode == 0
    best = next(iter(otio.adapters.read_from_file(str(tmp_path / "hits.otio")).find_clips()))
    assert best.media_reference.target_url.endswith("holiday.mp4") and best.source_range.start_time.to_seconds() == 6
    assert "holiday.mp4" in (tmp_path / "hits.edl").read_text()
    assert "1. an orange flower (holiday.mp4)" in (tmp_path / "hits.srt").read_text()
