"""The image-text network: pictures and texts as unit vectors, whose product says how well they match.

Its publisher's file is 1.5 GB. Only the conversion, a quarter of that, is kept.
"""

import contextlib
import functools
import hashlib
import logging
import shutil
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from streamer.arrays import Array
from streamer.errors import ModelError, UsageError
from streamer.files import cache_folder, replacing
from streamer.networks.downloads import HubWeights
from streamer.networks.network import CPU, Runtime, full_provider, open_session, unwritable_cache

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

log = logging.getLogger(__name__)

REPOSITORY, REVISION = "google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
FETCH = "--fetch open"
WEIGHTS = HubWeights(
    REPOSITORY, REVISION, "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b", 1501, option=FETCH
)
TOKENIZER = HubWeights(
    REPOSITORY,
    REVISION,
    "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2",
    4,
    file="tokenizer.model",
    option=FETCH,
)
EDITION = 1
"""Rises whenever the conversion changes, so that a stale one is not used."""
SIDE, SIZE, TOKENS = 224, 768, 64
PARTS = ("picture.onnx", "text.onnx", "probe.onnx", "vocabulary.npy", "tokenizer.model")
VOCABULARY = "text_model.embeddings.token_embedding.weight"
ROWS_AT_ONCE = 16_000

Half = TypeVar("Half")

_opening = threading.Lock()


def is_ready(runtime: Runtime | None = None) -> bool:
    """Whether it would start without a download."""
    return _is_converted(_folder(runtime or Runtime())) or (WEIGHTS.is_present() and TOKENIZER.is_present())


def picture_embedder(runtime: Runtime) -> Callable[[Array], Array]:
    """A thread-safe function from uint8 RGB to a vector. What is missing is fetched and converted now."""
    import cv2

    with _opening:
        session = _picture_session(_folder(runtime), runtime)

    def embed(pixels: Array) -> Array:
        square = cv2.resize(pixels, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        return _unit(session.run(None, {"picture": square})[0][0])

    return embed


def text_embedder(runtime: Runtime) -> Callable[[str], Array]:
    """A thread-safe function from a text to a vector, which holds the text half in memory and caches nothing."""
    with _opening:
        return _opened(_text_half, runtime)


def embed_texts(texts: Sequence[str], runtime: Runtime) -> Array:
    """A row for each text, whatever its letter case. The text half is loaded only if one is new, and is not kept."""
    plain = list(map(_plain, texts))
    known = {text: vector for text in set(plain) if (vector := _cached(text)) is not None}
    if new := sorted(set(plain) - known.keys()):
        embed = text_embedder(runtime)
        for text in new:
            known[text] = embed(text)
            with contextlib.suppress(OSError), replacing(_cache_path(text)) as partial:
                np.save(partial, known[text])
    return np.array([known[text] for text in plain], np.float32).reshape(-1, SIZE)


@functools.cache
def _picture_session(folder: Path, runtime: Runtime) -> "InferenceSession":
    return _opened(lambda folder, provider: _session(folder, "picture", provider), runtime)


def _text_half(folder: Path, provider: str | None) -> Callable[[str], Array]:
    from sentencepiece import SentencePieceProcessor

    session = _session(folder, "text", provider)
    vocabulary = np.load(folder / "vocabulary.npy", mmap_mode="r")
    tokenizer = SentencePieceProcessor(model_proto=(folder / "tokenizer.model").read_bytes())

    def embed(text: str) -> Array:
        pieces = [*tokenizer.encode(_plain(text)), tokenizer.eos_id()]
        if len(pieces) > TOKENS:
            raise UsageError(f"{text[:40]!r}... is too long: a phrase can have {TOKENS - 1} tokens, or about 45 words")
        rows = vocabulary[pieces + [tokenizer.pad_id()] * (TOKENS - len(pieces))]
        return _unit(session.run(None, {"tokens": rows["levels"] * rows["step"]})[0][0])

    return embed


def _session(folder: Path, half: str, provider: str | None) -> "InferenceSession":
    """An x86 processor without VNNI adds pairs of byte products in 16 bits, which these weights overflow."""
    (mean,) = open_session(folder / "probe.onnx", None).run(None, {"ones": np.ones((1, TOKENS), np.float32)})
    return open_session(folder / f"{half}.onnx", provider, unsigned=not np.allclose(mean, 1))


def _opened(open_half: Callable[[Path, str | None], Half], runtime: Runtime) -> Half:
    """A conversion that is missing or damaged is made again."""
    import filelock

    folder = _folder(runtime)
    with contextlib.suppress(ModelError, OSError, ValueError, RuntimeError, EOFError):
        if _is_converted(folder):
            return open_half(folder, runtime.provider)
    damaged = _is_converted(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(folder / ".lock"):  # workers would each download it
            if damaged or not _is_converted(folder):
                _convert(folder, runtime)
    except OSError as error:
        raise unwritable_cache(folder, error) from None
    return open_half(folder, runtime.provider)


def _convert(folder: Path, runtime: Runtime) -> None:
    from safetensors import safe_open

    from streamer.networks import siglip

    quantised = full_provider(runtime.provider) == CPU
    with WEIGHTS.borrowed(offline=runtime.offline) as path, safe_open(path, "numpy") as file:
        with TOKENIZER.borrowed(offline=runtime.offline) as tokenizer, replacing(folder / "tokenizer.model") as partial:
            shutil.copyfile(tokenizer, partial)
        log.info("Converting the image-text network (once)")
        with replacing(folder / "probe.onnx") as partial:
            partial.write_bytes(siglip.overflow_probe())
        with replacing(folder / "vocabulary.npy") as partial:
            np.save(partial, _in_bytes(file.get_slice(VOCABULARY)))
        names = set(file.keys()) - {VOCABULARY}
        for half, prefix, convert in (
            ("text", "text", siglip.convert_text),
            ("picture", "vision", siglip.convert_picture),
        ):
            weights = {name: file.get_tensor(name) for name in names if name.startswith(prefix)}
            with replacing(folder / f"{half}.onnx") as partial:
                partial.write_bytes(convert(weights, quantised=quantised))


def _in_bytes(table: Any) -> Array:
    """Each row of a table of floats as a step and its multiples."""
    rows = np.empty(table.get_shape()[0], [("step", np.float32, (1,)), ("levels", np.int8, (SIZE,))])
    for start in range(0, len(rows), ROWS_AT_ONCE):
        part, values = rows[start : start + ROWS_AT_ONCE], table[start : start + ROWS_AT_ONCE]
        part["step"] = np.abs(values).max(axis=1, keepdims=True, initial=1e-9) / 127
        part["levels"] = np.rint(values / part["step"])
    return rows


def _folder(runtime: Runtime) -> Path:
    numbers = "integers" if full_provider(runtime.provider) == CPU else "floats"
    return cache_folder("networks") / f"siglip2-{EDITION}-{numbers}"


def _is_converted(folder: Path) -> bool:
    return all((folder / part).is_file() for part in PARTS)


def _cache_path(text: str) -> Path:
    return cache_folder("phrases") / f"{hashlib.sha256(f'{REVISION} {EDITION} {text}'.encode()).hexdigest()[:32]}.npy"


def _cached(text: str) -> Array | None:
    with contextlib.suppress(OSError, ValueError, EOFError):
        return np.load(_cache_path(text))
    return None


def _plain(text: str) -> str:
    return " ".join(text.encode(errors="replace").decode().lower().split())


def _unit(vector: Array) -> Array:
    return vector / np.linalg.norm(vector)
