"""Both picture networks as their papers describe them, in plain NumPy, with nothing folded, rotated or rounded."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import erf, softmax


def standardised(picture):
    return ((picture / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).astype(np.float32)


def mobilenet(weights, picture):
    def convolve(x, layer, norm, stride=1):
        kernel = weights[f"{layer}.weight"]
        side = kernel.shape[-1]
        padded = np.pad(x, [(side // 2,) * 2] * 2 + [(0, 0)])
        windows = sliding_window_view(padded, (side, side), axis=(0, 1))[::stride, ::stride]
        depthwise = kernel.shape[1] == 1
        x = (
            np.einsum("hwcij,cij->hwc", windows, kernel[:, 0])
            if depthwise
            else np.tensordot(windows, kernel.transpose(1, 2, 3, 0), 3)
        )
        x = (x - weights[f"{norm}.running_mean"]) / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
        return x * weights[f"{norm}.weight"] + weights[f"{norm}.bias"]

    def dense(x, layer):
        return weights[f"{layer}.weight"].squeeze() @ x + weights[f"{layer}.bias"]

    def relu(x):
        return np.maximum(x, 0)

    def swish(x):
        return x * np.clip(x + 3, 0, 6) / 6

    x = swish(convolve(standardised(picture), "conv_stem", "bn1", 2))
    x = x + convolve(relu(convolve(x, "blocks.0.0.conv_dw", "blocks.0.0.bn1")), "blocks.0.0.conv_pw", "blocks.0.0.bn2")
    for block in sorted(name.removesuffix(".conv_pwl.weight") for name in weights if "conv_pwl" in name):
        activate = relu if block < "blocks.3" else swish
        y = activate(convolve(x, f"{block}.conv_pw", f"{block}.bn1"))
        y = activate(
            convolve(y, f"{block}.conv_dw", f"{block}.bn2", 2 if block[7:] in ("1.0", "2.0", "3.0", "5.0") else 1)
        )
        if f"{block}.se.conv_reduce.weight" in weights:
            gates = dense(relu(dense(y.mean(axis=(0, 1)), f"{block}.se.conv_reduce")), f"{block}.se.conv_expand")
            y = y * np.clip(gates + 3, 0, 6) / 6
        y = convolve(y, f"{block}.conv_pwl", f"{block}.bn3")
        x = x + y if x.shape == y.shape else y
    return swish(dense(swish(convolve(x, "blocks.6.0.conv", "blocks.6.0.bn1")).mean(axis=(0, 1)), "conv_head"))


def dino(weights, picture):
    def dense(x, layer):
        return x @ weights[f"{layer}.weight"].reshape(-1, x.shape[-1]).T + weights[f"{layer}.bias"]

    def norm(x, layer):
        x = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + 1e-6)
        return x * weights[f"{layer}.weight"] + weights[f"{layer}.bias"]

    patches = sliding_window_view(standardised(picture), (14, 14), axis=(0, 1))[::14, ::14]
    rows, columns = patches.shape[:2]
    positions = weights["embeddings.position_embeddings"][0]
    channels = positions[1:].T.reshape(384, 37, 37)
    resized = np.array([cv2.resize(one.copy(), (columns, rows), interpolation=cv2.INTER_CUBIC) for one in channels])
    x = dense(patches.reshape(rows * columns, -1), "embeddings.patch_embeddings.projection")
    x = np.vstack([weights["embeddings.cls_token"][0] + positions[0], x + resized.reshape(384, -1).T])
    for layer in (f"encoder.layer.{index}" for index in range(12)):
        y = norm(x, f"{layer}.norm1")
        q, k, v = (np.hsplit(dense(y, f"{layer}.attention.attention.{n}"), 6) for n in ("query", "key", "value"))
        y = np.hstack([softmax(q[head] @ k[head].T / 8, axis=1) @ v[head] for head in range(6)])
        x = x + dense(y, f"{layer}.attention.output.dense") * weights[f"{layer}.layer_scale1.lambda1"]
        y = dense(norm(x, f"{layer}.norm2"), f"{layer}.mlp.fc1")
        x = x + dense(y * (1 + erf(y / 2**0.5)) / 2, f"{layer}.mlp.fc2") * weights[f"{layer}.layer_scale2.lambda1"]
    x = norm(x, "layernorm")
    return np.concatenate([x[0], x[1:].mean(axis=0)])
