"""Each kind of a model file stands for one class."""

import importlib
import pkgutil
from dataclasses import dataclass

import numpy as np
import pytest

import streamer
from streamer.serialization import BUILT_IN_KINDS, Serializable, class_of
from streamer.views.picture import MobileNet
from tests.support import ffmpeg


def test_the_registry_lists_every_built_in_kind():
    for package in ("streamer.model", "streamer.phrases", "streamer.views"):
        for module in pkgutil.iter_modules(importlib.import_module(package).__path__, f"{package}."):
            importlib.import_module(module.name)
    defined = {
        kind: part.__module__ for kind, part in Serializable.kinds.items() if part.__module__.startswith("streamer.")
    }
    assert defined == BUILT_IN_KINDS


@pytest.mark.parametrize("kind", ["linear", "sift", "test-taken"])
def test_a_second_class_cannot_take_a_kind(kind):
    class First(streamer.View, kind="test-taken"):
        pass

    with pytest.raises(streamer.UsageError, match=f"'{kind}' is taken"):

        class Second(streamer.View, kind=kind):
            pass

    assert class_of(kind).__name__ != "Second"


def test_a_subclass_does_not_pass_for_its_parent():
    class Mirrored(MobileNet):
        pass

    with pytest.raises(streamer.UsageError, match="Mirrored needs a kind"):
        _ = Mirrored().key


def test_an_edited_view_gives_fresh_features(tmp_path):
    def define(sign):
        @dataclass(frozen=True, kw_only=True)
        class Level(streamer.View, kind="test-edited"):
            medium = "sound"

            def describe(self, second):
                return np.array([[sign * np.abs(second.sound).max(), 1]], np.float32)

        return Level()

    for label, volume in {"loud": 6, "none": 0.5}.items():
        (tmp_path / label).mkdir()
        for take in range(3):
            ffmpeg(f"-f lavfi -i sine={300 + take}:d=3 -af volume={volume}", tmp_path / label / f"{take}.wav")
    model = tmp_path / "level.model"
    for sign in (1, -1):
        streamer.train(tmp_path, model, views={"level": define(sign)})
        events = {
            name: list(streamer.annotate(tmp_path / name / "0.wav", model=model))[-1] for name in ("loud", "none")
        }
        assert (events["loud"]["events"], events["none"]["events"]) == (1, 0)
