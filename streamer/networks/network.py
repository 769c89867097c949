"""Networks: converted once, cached already optimised, and run by ONNX Runtime."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import importlib
import logging
import os
import platform
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from streamer.arrays import Array
from streamer.config.settings import Settings
from streamer.errors import ModelError, UsageError
from streamer.files import cache_folder, replacing
from streamer.networks.downloads import Download, HubWeights
from streamer.workers import cores

if TYPE_CHECKING:
    from onnxruntime import InferenceSession, SessionOptions

log = logging.getLogger(__name__)

Infer = Callable[..., dict[str, Array]]
CPU = "CPUExecutionProvider"
ERRORS_ONLY = 3
MOST_THREADS = 4

_opening = threading.Lock()


@dataclass(frozen=True)
class Runtime:
    """How networks are fetched and run."""

    offline: bool = False
    provider: str | None = None
    """An ONNX Runtime execution provider; the CPU by default."""
    detector: Path | None = None
    """An ONNX file to use in place of DETR."""

    @classmethod
    def of(cls, settings: Settings) -> Runtime:
        detector = Path(settings.detector).expanduser().absolute() if settings.detector else None
        return cls(settings.offline, settings.provider, detector)


@dataclass(frozen=True)
class Network:
    name: str
    """Also the module beside this one whose `convert` turns the weights into a graph."""
    weights: Download
    edition: int
    """Rises whenever the graph changes, so that a stale conversion is not used."""
    parallel: bool = True
    """Whether its operations are large enough to share among threads."""

    def start(self, runtime: Runtime) -> Infer:
        """A thread-safe function from the network's named inputs to its named outputs.

        What is missing is fetched and converted now. The network is loaded when it is first used.
        """
        provider = full_provider(runtime.provider)
        with _opening:
            if not self._path(provider).is_file():
                self._convert(provider, runtime.offline)

        load = functools.cache(lambda: self.load(runtime))

        def infer(**inputs: Array) -> dict[str, Array]:
            session = load()
            names = [output.name for output in session.get_outputs()]
            return dict(zip(names, session.run(names, inputs), strict=True))

        return infer

    def load(self, runtime: Runtime) -> InferenceSession:
        """The session that all threads share. A conversion that is missing or damaged is made again."""
        provider = full_provider(runtime.provider)
        with _opening:
            with contextlib.suppress(ModelError):
                return _session(self._path(provider), provider, self.parallel)
            self._convert(provider, runtime.offline)
            return _session(self._path(provider), provider, self.parallel)

    def is_converted(self) -> bool:
        return self._path(CPU).is_file()

    def is_ready(self) -> bool:
        """Whether it would start without a download."""
        with contextlib.suppress(ModelError):
            return bool(_session(self._path(CPU), CPU, self.parallel))
        return self.weights.find() is not None

    def _path(self, provider: str) -> Path:
        build = hashlib.sha256(f"{self.weights.sha256} {self.edition} {provider} {_machine()}".encode()).hexdigest()
        return cache_folder("networks") / f"{self.name}-{build[:16]}.onnx"

    def _convert(self, provider: str, offline: bool) -> None:
        import onnxruntime
        from safetensors.numpy import load_file

        weights = load_file(self.weights.fetch(offline=offline))
        log.info("Converting the %s network for this machine (once)", self.name)
        # Other providers lack the integer operators, and would hand them back to the CPU.
        graph = importlib.import_module(f"streamer.networks.{self.name}").convert(weights, quantised=provider == CPU)
        path = self._path(provider)
        try:
            with replacing(path) as partial:
                partial.write_bytes(graph)
                if provider == CPU:  # other providers compile the graph into forms that cannot be saved
                    options = _options(parallel=False)
                    options.optimized_model_filepath = str(partial)
                    onnxruntime.InferenceSession(graph, options, providers=[CPU])
        except OSError as error:
            raise unwritable_cache(path.parent, error) from None


def unwritable_cache(folder: Path, error: OSError) -> ModelError:
    return ModelError(f"cannot write to {folder} ({error.strerror}); set STREAMER_CACHE to a writable folder")


MOBILENET = Network(
    "mobilenet",
    HubWeights(
        "timm/mobilenetv3_large_100.ra_in1k",
        revision="96f46a1c52932f27492dff66c72378eb99b443a7",
        sha256="f425af34cc1cead2b5d6211f789a1f30b94835dc32f9c0fcc5a916e4fd2dde85",
        megabytes=22,
    ),
    edition=2,
    parallel=False,
)
DINO = Network(
    "dino",
    HubWeights(
        "facebook/dinov2-small",
        revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
        sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        megabytes=88,
    ),
    edition=3,
)
DETR = Network(
    "detr",
    HubWeights(
        "facebook/detr-resnet-50",
        revision="1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
        sha256="830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
        megabytes=167,
    ),
    edition=2,
)


@functools.cache
def _machine() -> str:
    """What an optimised graph is tied to: its layout follows the runtime's version and the processor's vectors."""
    import onnxruntime

    return f"{onnxruntime.__version__} {platform.machine()} {np.show_config('dicts').get('SIMD Extensions')}"


def full_provider(name: str | None) -> str:
    """The full name of an execution provider: 'cuda' is 'CUDAExecutionProvider'."""
    if name is None:
        return CPU
    import onnxruntime

    available = {full.lower().removesuffix("executionprovider"): full for full in onnxruntime.get_available_providers()}
    if provider := available.get(name.lower().removesuffix("executionprovider")):
        return provider
    raise UsageError(
        f"this ONNX Runtime has no provider {name!r}, only {', '.join(available)}; "
        "others come with builds such as onnxruntime-gpu and onnxruntime-openvino"
    )


def _options(*, parallel: bool) -> SessionOptions:
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for a program that imported it before streamer
    options = onnxruntime.SessionOptions()
    # Workers, which fill the cores between them, are told so by OpenMP's variable.
    alone = parallel and os.environ.get("OMP_NUM_THREADS") != "1"
    options.intra_op_num_threads, options.inter_op_num_threads = min(cores(), MOST_THREADS) if alone else 1, 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # the decoder needs those cores
    options.log_severity_level = ERRORS_ONLY
    return options


@functools.cache
def _session(path: Path, provider: str, parallel: bool) -> InferenceSession:
    return open_session(path, provider, optimised=provider == CPU, parallel=parallel)


def open_session(
    path: Path, provider: str | None, *, optimised: bool = False, unsigned: bool = False, parallel: bool = True
) -> InferenceSession:
    """A session for any ONNX file. One that is `optimised` already loads sooner.

    With `unsigned`, integer weights take a product that cannot overflow, and is slower.
    """
    import onnxruntime

    options, provider = _options(parallel=parallel), full_provider(provider)
    if optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    if unsigned:
        options.add_session_config_entry("session.x64quantprecision", "1")
    try:
        session = onnxruntime.InferenceSession(path, options, providers=[provider], enable_fallback=False)
    except Exception as error:  # ONNX Runtime's errors share no base class
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"cannot load {path} ({cause})") from None
    if provider not in session.get_providers():
        raise ModelError(f"ONNX Runtime could not start {provider}; check its driver and libraries")
    return session
