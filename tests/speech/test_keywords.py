import pytest

from streamer.errors import UsageError
from streamer.media.second import Phrase, Second
from streamer.model.keywords import keywords_model
from streamer.networks.network import Runtime
from streamer.speech.subtitles import with_subtitles
from streamer.views.extraction import FeatureExtractor


@pytest.mark.parametrize(
    ("keyword", "cues", "seconds"),
    [
        ("dog", [("Two DOGS!", 1.5, 3)], [1, 2]),
        ("cat", [("A catalogue, a bobcat", 0, 3)], []),
        ("the end", [("The End.", 4, 5), ("an end", 5, 6)], [4]),
        ("call the police", [("call", 0.2, 1.1), ("the", 1.2, 1.9), ("police", 2, 2.5), ("now", 3, 4)], [2]),
        ("smoke alarm", [("smoke", 0, 1), ("alarm", 4, 5)], []),
        ("바다", [("바다가 보인다", 2, 3)], [2]),
        ("小狗", [("有一只小", 0, 1), ("狗在叫", 1, 2)], [1]),
        ("пожар", [("ПОЖАР!", 0, 1)], [0]),
    ],
)
def test_the_seconds_in_which_a_keyword_is_found(keyword, cues, seconds):
    (view,) = keywords_model([keyword]).views.values()
    describe = FeatureExtractor(Runtime())
    timeline = with_subtitles((Second(t, t + 1) for t in range(6)), [Phrase(*cue) for cue in cues])
    rows = [describe(view, second) for second in timeline]
    assert [time for time, row in enumerate(rows) if row is not None and row.any()] == seconds


def test_keywords_name_their_concepts():
    assert list(keywords_model(["Smoke alarm", "start", "smoke-alarm"]).concepts) == ["smoke_alarm", "start_said"]
    with pytest.raises(UsageError, match="needs a letter"):
        keywords_model(["help", "?!"])
