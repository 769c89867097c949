import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from streamer.errors import SourceError
from streamer.serialization import Serializable
from streamer.training.features import FeatureRequest, extract_features
from streamer.views.sound import Mfcc
from tests.training.made import BANDS, sound


class Counting(ThreadPoolExecutor):
    decodes = 0

    def submit(self, *arguments):
        self.decodes += 1
        return super().submit(*arguments)


@pytest.fixture(autouse=True)
def cached_like_a_built_in_view(monkeypatch):
    monkeypatch.setattr("streamer.storage.feature_cache.BUILT_IN_KINDS", Serializable.kinds)


def describe(clip, views=BANDS):
    with Counting() as pool:
        [described] = extract_features([clip], views, executor=pool)
    return described, pool.decodes


def test_features_are_kept_by_content_and_settings(tmp_path):
    path = sound(tmp_path / "a.wav", ["low", "high"])
    first, decodes = describe(path, BANDS | {"mfcc": Mfcc()})
    assert (first.duration, decodes) == (2, 1)
    again, decodes = describe(shutil.copy(path, tmp_path / "moved.wav"), {"renamed": Mfcc()})
    assert decodes == 0
    np.testing.assert_array_equal(np.vstack(again.descriptors["renamed"]), np.vstack(first.descriptors["mfcc"]))
    assert describe(path, {"mfcc": Mfcc(top=2000)})[1] == 1
    assert describe(sound(path, ["mid", "high"]))[1] == 1


def test_a_damaged_or_unwritable_cache_changes_nothing(tmp_path, feature_cache):
    path = sound(tmp_path / "a.wav", ["low"])
    first, _ = describe(path)
    [entry] = feature_cache.rglob("*.npz")
    entry.write_bytes(entry.read_bytes()[:200])
    np.testing.assert_array_equal(describe(path)[0].descriptors["bands"], first.descriptors["bands"])
    shutil.rmtree(feature_cache)
    feature_cache.touch()
    np.testing.assert_array_equal(describe(path)[0].descriptors["bands"], first.descriptors["bands"])


def test_altered_and_partial_clips_have_entries_of_their_own(tmp_path):
    path = sound(tmp_path / "a.wav", ["low"] * 5)
    muted = FeatureRequest(path, lambda seconds: (replace(second, sound=None) for second in seconds), "muted")
    present = [
        [one is not None for one in describe(clip)[0].descriptors["bands"]]
        for clip in (muted, FeatureRequest(path, only=frozenset({1, 2})), path)
    ]
    assert present == [[False] * 5, [False, True, True], [True] * 5]


def test_an_unreadable_file_is_named_with_its_row(tmp_path):
    (tmp_path / "a.mp4").write_text("not a video")
    with pytest.raises(SourceError, match=r"x\.csv, row 2: .*a\.mp4: not a video"):
        describe(FeatureRequest(tmp_path / "a.mp4", where="x.csv, row 2"))
