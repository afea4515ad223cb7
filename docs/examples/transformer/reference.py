"""Computes the transformer's logits with NumPy alone, in float64, and compares them with the C++ program's.

usage: reference.py FOLDER, after `transformer FOLDER`
"""
import json
import sys
from pathlib import Path

import numpy as np

TOLERANCE = 1e-4


def load_safetensors(path):
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    arrays = {}
    for name, entry in json.loads(data[8:start]).items():
        if name != "__metadata__":
            begin, end = entry["data_offsets"]
            dtype = {"F32": "<f4", "I64": "<i8"}[entry["dtype"]]
            arrays[name] = np.frombuffer(data[start + begin : start + end], dtype).reshape(entry["shape"])
    return arrays


def rms_norm(x, weight):
    return x / np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + 1e-5) * weight


def rotate(x):
    """Takes the halves of (head, token, channel) as real and imaginary parts."""
    tokens, half = x.shape[1], x.shape[2] // 2
    angle = np.outer(np.arange(tokens), 10000.0 ** (-np.arange(half) / half))
    turned = (x[..., :half] + 1j * x[..., half:]) * np.exp(1j * angle)
    return np.concatenate([turned.real, turned.imag], axis=-1)


def attention(x, w):
    q, k, v = (x @ w[name].swapaxes(1, 2) for name in ("query", "key", "value"))
    k, v = (np.repeat(a, len(q) // len(a), axis=0) for a in (k, v))
    scores = rotate(q) @ rotate(k).swapaxes(1, 2) / np.sqrt(q.shape[-1])
    scores = np.where(np.tri(len(x), dtype=bool), scores, -np.inf)
    shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares /= shares.sum(axis=-1, keepdims=True)
    return np.tensordot(shares @ v, w["output"], axes=([0, 2], [1, 2]))


def swiglu(x, w):
    gate = x @ w["gate"].T
    return (gate / (1 + np.exp(-gate)) * (x @ w["up"].T)) @ w["down"].T


def logits(weights, ids):
    x = weights["embedding"][ids]
    for layer in range(sum(name.endswith(".query") for name in weights)):
        prefix = f"layers.{layer}."
        w = {name[len(prefix) :]: array for name, array in weights.items() if name.startswith(prefix)}
        x = x + attention(rms_norm(x, w["attention_norm"]), w)
        x = x + swiglu(rms_norm(x, w["mlp_norm"]), w)
    return rms_norm(x, weights["norm"]) @ weights["unembedding"].T


def main(folder):
    weights = {name: a.astype(np.float64) for name, a in load_safetensors(folder / "weights.safetensors").items()}
    results = load_safetensors(folder / "results.safetensors")
    expected = logits(weights, results["ids"])
    print(f"logits {expected.shape}, from {expected.min():.2f} to {expected.max():.2f}")
    agree = True
    for name in ("full", "decoded"):
        difference = np.abs(results[name] - expected).max()
        print(f"{name}: largest difference from NumPy {difference:.1e}")
        agree = agree and results[name].shape == expected.shape and difference <= TOLERANCE
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
