"""Scripts that rebuild the models, run the benchmarks and repeat the papers' experiments."""

import streamer  # noqa: F401 (it switches telemetry off, before any tool imports ONNX Runtime)
