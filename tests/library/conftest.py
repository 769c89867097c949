import pytest

import streamer
from streamer.analyzers.embeddings import load_network
from streamer.errors import ModelError
from streamer.networks.network import Runtime
from streamer.storage.library.store import Store
from tests.sources.rig import signals
from tests.support import ffmpeg


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "lib", create=True) as opened:
        yield opened


@pytest.fixture(scope="session")
def network():
    try:
        load_network(Runtime())
    except ModelError as error:
        pytest.skip(f"needs a download: {error}")


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    streamer.save_model(signals(), path := tmp_path_factory.mktemp("model") / "signals.model")
    return path


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    """One that is red for its first 4 s, and one with a tone."""
    folder = tmp_path_factory.mktemp("originals")
    ffmpeg("-f lavfi -i color=blue:s=160x120:r=5:d=12,drawbox=c=red:t=fill:enable='lt(t\\,4)'", folder / "red.ts")
    ffmpeg("-f lavfi -i sine=800:d=6,volume=4", folder / "tone.wav")
    return folder
