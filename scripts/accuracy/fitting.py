"""Fits the weights of a logistic model, and writes them into their module, `weights`."""

import subprocess
import sys
from pathlib import Path

import numpy as np


def refit(weights, model, examples, right, counts, caution=3.0):
    """Newton's method. A weight keeps its sign, and its old value if the examples say little."""
    names, old = zip(*weights.WEIGHTS[model].items(), strict=True)
    values = np.array([[example[name] for name in names] for example in examples], float)
    fitted, prior = np.array(old), caution * np.diag([name != "bias" for name in names])
    signs = np.where(fitted < 0, -1, 1)
    for _ in range(60):
        chances = 1 / (1 + np.exp(-values @ fitted))
        curvature = (values.T * counts * chances * (1 - chances)) @ values + prior
        slope = values.T @ (counts * (right - chances)) - prior @ (fitted - old)
        free = (fitted != 0) | (slope * signs > 0)
        fitted[free] += np.linalg.solve(curvature[free][:, free], slope[free]).clip(-0.5, 0.5)
        fitted[fitted * signs < 0] = 0
    weights.WEIGHTS[model] = dict(zip(names, fitted.round(2).tolist(), strict=True))


def save(weights):
    path = Path(weights.__file__)
    body = f"VERSION = {weights.VERSION + 1}\n\nWEIGHTS = {weights.WEIGHTS!r}\n"
    path.write_text(f'"""{weights.__doc__}"""\n\n{body}')
    subprocess.run([sys.executable, "-m", "ruff", "format", "-q", path], check=True)
