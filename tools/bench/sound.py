"""CPU time of each sound view, and of speech recognition: python -m tools.bench.sound [VOSK_MODEL]"""

import dataclasses
import sys
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from streamer.media.second import DecodeRequirements, Second
from streamer.model.file import load_model
from streamer.networks.network import Runtime
from streamer.sources.files import FileSource
from streamer.speech.recognition import Speech
from streamer.training.codebooks import fit_encoder
from streamer.views.base import View
from streamer.views.catalog import PAPER_VIEWS, VIEWS
from streamer.views.extraction import FeatureExtractor
from tools.data import DATA


def read(paths: Iterable[Path]) -> list[Second]:
    """The files' whole seconds, end to end."""
    seconds = [
        one
        for path in paths
        for one in FileSource(path).read(DecodeRequirements(sound=True))
        if isinstance(one, Second)
    ]
    whole = [one for one in seconds if one.end - one.start == 1]
    return [dataclasses.replace(one, start=index, end=index + 1) for index, one in enumerate(whole)]


def view_milliseconds(view: View, seconds: list[Second]) -> float:
    describe = FeatureExtractor(Runtime())
    encoder = fit_encoder(view.encoder, [one for second in seconds if (one := describe(view, second)) is not None])
    costs = []
    for second in seconds:
        began = time.process_time()
        if (descriptors := describe(view, second)) is not None:
            encoder.slice(descriptors)
            costs.append(time.process_time() - began)
    return float(np.median(costs)) * 1000


def main() -> None:
    talk = read(sorted(DATA.glob("sounds/gtzan/speech*"))[:5])
    views = {name: view for name, view in VIEWS.items() if view.medium == "sound"}
    views |= {"audio_words, 4,096": PAPER_VIEWS["audio_words"]}
    views |= {f"general: {name}": view for name, view in load_model("general").views.items() if view.medium == "sound"}
    for name, view in views.items():
        print(f"{name}: {view_milliseconds(view, talk):.2f} ms a second")
    for model in sys.argv[1:]:
        speech = Speech(model)
        for name, seconds in {"talk": talk, "rain": read(sorted(DATA.glob("esc10/rain/*"))[:12])}.items():
            began = time.process_time()
            list(speech(iter(seconds)))
            print(
                f"speech recognition in {name}: {(time.process_time() - began) / len(seconds) * 1000:.0f} ms a second"
            )


if __name__ == "__main__":
    main()
