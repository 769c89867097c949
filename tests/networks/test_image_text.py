import gc
import weakref
from pathlib import Path

import cv2
import numpy as np
import pytest

from streamer.errors import ModelError, UsageError
from streamer.networks import image_text
from streamer.networks.image_text import embed_texts, picture_embedder
from streamer.networks.network import Runtime
from streamer.phrases.whole import ImageText
from tests.support import photo, require_networks

REFERENCE = np.load(Path(__file__).with_name("siglip_reference.npz"))


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """The conversion, without any cached phrase, and with nothing to convert it from again."""
    require_networks(ImageText())
    converted = image_text._folder(Runtime())
    monkeypatch.setenv("STREAMER_CACHE", str(tmp_path))
    monkeypatch.setattr(image_text.WEIGHTS, "_cached", lambda: None)
    (folder := image_text._folder(Runtime())).mkdir(parents=True)
    for part in image_text.PARTS:
        (folder / part).symlink_to(converted / part)
    return folder


def test_pictures_agree_with_the_publishers_code():
    require_networks(ImageText())
    embed = picture_embedder(Runtime())
    for name, expected in zip(("china", "flower"), REFERENCE["of_pictures"], strict=True):
        assert embed(cv2.imread(str(photo(name)), cv2.IMREAD_COLOR_RGB)[100:324, 200:424]) @ expected > 0.99


def test_texts_in_any_script_agree_with_the_publishers_code(own_cache):
    found = embed_texts(REFERENCE["texts"].tolist(), Runtime())
    assert (found * REFERENCE["of_texts"]).sum(axis=1).min() > 0.995


def test_the_text_half_is_loaded_only_for_new_phrases_and_is_then_freed(own_cache, monkeypatch):
    sessions, open_session = [], image_text._session

    def watched(*arguments):
        sessions.append(weakref.ref(session := open_session(*arguments)))
        return session

    monkeypatch.setattr(image_text, "_session", watched)
    first = embed_texts(["a red car", "a horse"], Runtime())
    np.testing.assert_array_equal(embed_texts(["A  Horse", "a red car "], Runtime()), first[::-1])
    gc.collect()
    assert [session() for session in sessions] == [None]


def test_a_damaged_phrase_in_the_cache_is_embedded_again(own_cache, tmp_path):
    first = embed_texts(["a horse"], Runtime())
    (cached,) = (tmp_path / "phrases").iterdir()
    cached.write_bytes(cached.read_bytes()[:200])
    np.testing.assert_array_equal(embed_texts(["a horse"], Runtime()), first)


def test_a_phrase_that_the_network_cannot_read_to_its_end_is_refused(own_cache):
    with pytest.raises(UsageError, match="too long"):
        embed_texts(["a horse " * 40], Runtime())


@pytest.mark.parametrize("part", ["text.onnx", "vocabulary.npy", "tokenizer.model"])
def test_a_damaged_conversion_asks_for_the_download(own_cache, part):
    (own_cache / part).unlink()
    (own_cache / part).write_bytes(b"cut short")
    with pytest.raises(ModelError, match="streamer models --fetch open"):
        embed_texts(["a horse"], Runtime(offline=True))


def test_a_borrowed_download_does_not_stay_on_disk(tmp_path, monkeypatch):
    require_networks(ImageText())
    monkeypatch.setenv("STREAMER_CACHE", str(tmp_path))
    monkeypatch.setattr(image_text.TOKENIZER, "_cached", lambda: None)
    try:
        with image_text.TOKENIZER.borrowed(offline=False) as path:
            assert path.is_relative_to(tmp_path) and path.stat().st_size > 4e6
    except ModelError as error:
        pytest.skip(f"needs a download: {error}")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
