"""YAMNet, Google's network for 521 everyday sounds, run by LiteRT."""

import csv
import functools
import threading
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from streamer.arrays import Array
from streamer.errors import ModelError, import_extra
from streamer.networks.downloads import Download

YAMNET = Download(
    "yamnet.tflite",
    "https://storage.googleapis.com/mediapipe-models/audio_classifier/yamnet/float32/1/yamnet.tflite",
    sha256="4d8b4a53282dc83ef04e3e7dbc4fbc98082e34e44ed798e16c3a0cdd4c584faf",
    megabytes=4,
    option="--sounds",
)
PATCH = 15_600  # samples
CLASSES, EMBEDDING = 521, 1024


class YamnetFile:
    """One TFLite build of the network. Threads may share it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        litert = import_extra("ai_edge_litert.interpreter", "sounds")
        try:
            self._interpreter = litert.Interpreter(model_content=_exposing_embedding(path.read_bytes()), num_threads=1)
            self._interpreter.allocate_tensors()
            (self._input,) = self._interpreter.get_input_details()
            by_size = {output["shape"].prod(): output for output in self._interpreter.get_output_details()}
            self._outputs = by_size[CLASSES], by_size[EMBEDDING]
            self.hear(np.zeros(PATCH, np.float32))
        except Exception:  # a damaged file can fail anywhere in the parser or the runtime
            raise ModelError(f"{path} is damaged, or is not a build of YAMNet like {YAMNET.url}") from None

    def hear(self, patch: Array) -> tuple[Array, Array]:
        """The scores (CLASSES,) and the embedding (EMBEDDING,) of PATCH float32 samples."""
        with self._lock:
            self._interpreter.set_tensor(self._input["index"], patch.reshape(self._input["shape"]))
            self._interpreter.invoke()
            return self._read(self._outputs[0]), self._read(self._outputs[1])

    def class_names(self) -> list[str]:
        """From the list that the publisher packs into the file, or from a class map beside it."""
        names = []
        if zipfile.is_zipfile(self._path):
            with zipfile.ZipFile(self._path) as archive:
                names = archive.read(archive.namelist()[0]).decode().strip().splitlines()
        elif table := next(self._path.parent.glob("*class*.csv"), None):
            with table.open(encoding="utf-8-sig", errors="replace", newline="") as file:
                names = [row[-1] for row in csv.reader(file) if row][1:]
        if len(names) != CLASSES:
            raise ModelError(f"{self._path} lacks its {CLASSES} class names; put yamnet_class_map.csv beside it")
        return names

    def _read(self, output: dict[str, Any]) -> Array:
        values = self._interpreter.get_tensor(output["index"]).ravel().astype(np.float32)
        step, zero = output["quantization"]
        return (values - zero) * step if step else values


def open_yamnet(*, offline: bool) -> YamnetFile:
    """The network. A download is checked, while a file in the user's own folder may be another build."""
    import_extra("ai_edge_litert", "sounds")
    return _open(YAMNET.users_copy() or YAMNET.fetch(offline=offline))


_open = functools.cache(YamnetFile)


def _exposing_embedding(content: bytes) -> bytes:
    """The same graph, with the input of its last dense layer as one more output."""
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema

    model = schema.ModelT.InitFromPackedBuf(content)
    graph = model.subgraphs[0]
    # Older files keep an operator's code in the first field, and newer ones in the second.
    codes = [max(code.deprecatedBuiltinCode, code.builtinCode) for code in model.operatorCodes]
    dense = [step for step in graph.operators if codes[step.opcodeIndex] == schema.BuiltinOperator.FULLY_CONNECTED]
    graph.outputs = sorted({*graph.outputs, dense[-1].inputs[0]})
    builder = flatbuffers.Builder(len(content))
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())
