import pytest


@pytest.fixture(autouse=True)
def feature_cache(tmp_path, monkeypatch):
    """Features go to a folder of the test's own; downloads stay where they are."""
    monkeypatch.setattr("streamer.storage.feature_cache.cache_folder", lambda name: tmp_path / "cache" / name)
    return tmp_path / "cache"
