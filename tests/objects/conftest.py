import pytest

from tests.objects.stage import ColourDetector


@pytest.fixture
def detector(monkeypatch):
    detector = ColourDetector()
    monkeypatch.setattr("streamer.analyzers.objects.open_detector", lambda _: detector)
    return detector
