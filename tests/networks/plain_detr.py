"""DETR as its paper describes it, in plain NumPy, with nothing folded or rounded."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit, softmax

from tests.networks.plain import standardised


def resnet(weights, picture):
    def windows(x, side, stride):
        padded = np.pad(x, [(side // 2,) * 2] * 2 + [(0, 0)])
        return sliding_window_view(padded, (side, side), axis=(0, 1))[::stride, ::stride]

    def convolve(x, layer, norm, stride=1):
        layer, norm = (f"model.backbone.conv_encoder.model.{name}" for name in (layer, norm))
        kernel = weights[f"{layer}.weight"]
        x = np.tensordot(windows(x, kernel.shape[-1], stride), kernel.transpose(1, 2, 3, 0), 3)
        x = (x - weights[f"{norm}.running_mean"]) / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
        return x * weights[f"{norm}.weight"] + weights[f"{norm}.bias"]

    x = windows(convolve(standardised(picture), "conv1", "bn1", 2).clip(0), 3, 2).max(axis=(3, 4))
    for stage, blocks in enumerate([3, 4, 6, 3], start=1):
        for index in range(blocks):
            block, stride = f"layer{stage}.{index}", 2 if stage > 1 and not index else 1
            y = convolve(x, f"{block}.conv1", f"{block}.bn1").clip(0)
            y = convolve(y, f"{block}.conv2", f"{block}.bn2", stride).clip(0)
            shortcut = x if index else convolve(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
            x = (convolve(y, f"{block}.conv3", f"{block}.bn3") + shortcut).clip(0)
    return x @ weights["model.input_projection.weight"].squeeze().T + weights["model.input_projection.bias"]


def detr(weights, picture):
    """Each query's box as centre and size, and its probabilities."""

    def dense(x, layer):
        return x @ weights[f"{layer}.weight"].T + weights[f"{layer}.bias"]

    def norm(x, layer):
        x = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + 1e-5)
        return x * weights[f"{layer}.weight"] + weights[f"{layer}.bias"]

    def attend(x, x_places, source, source_places, layer):
        inputs = {"q": x + x_places, "k": source + source_places, "v": source}
        q, k, v = (np.hsplit(dense(rows, f"{layer}.{part}_proj"), 8) for part, rows in inputs.items())
        y = np.hstack([softmax(q[head] @ k[head].T / 32**0.5, axis=1) @ v[head] for head in range(8)])
        return norm(x + dense(y, f"{layer}.out_proj"), f"{layer}_layer_norm")

    def mix(x, layer):
        return norm(x + dense(dense(x, f"{layer}.fc1").clip(0), f"{layer}.fc2"), f"{layer}.final_layer_norm")

    grid = resnet(weights, picture)
    cells = grid.reshape(-1, 256)
    # The one departure from the paper: its (index + 1) / count, which this equals at 22 cells, is off on small grids.
    places = ((np.indices(grid.shape[:2]).reshape(2, -1).T + 0.75) / grid.shape[:2] + 0.25 / 22) * 2 * np.pi
    angles = places[..., None] / 10_000 ** (np.arange(64) / 64)
    positions = np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(-1, 256).astype(np.float32)
    for layer in (f"model.encoder.layers.{index}" for index in range(6)):
        cells = mix(attend(cells, positions, cells, positions, f"{layer}.self_attn"), layer)
    slots = weights["model.query_position_embeddings.weight"]
    x = np.zeros_like(slots)
    for layer in (f"model.decoder.layers.{index}" for index in range(6)):
        x = attend(x, slots, x, slots, f"{layer}.self_attn")
        x = mix(attend(x, slots, cells, positions, f"{layer}.encoder_attn"), layer)
    x = norm(x, "model.decoder.layernorm")
    hidden = dense(dense(x, "bbox_predictor.layers.0").clip(0), "bbox_predictor.layers.1").clip(0)
    return expit(dense(hidden, "bbox_predictor.layers.2")), softmax(dense(x, "class_labels_classifier"), axis=1)
