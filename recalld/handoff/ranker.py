"""Scores rows of features with weights that `tools/fit_ranker.py` has fitted."""

from importlib.resources import files

import msgspec
import numpy as np

from recalld.handoff.vocabulary import Floats


class Ranker:
    """A network with one hidden layer. The last row of `hidden` and the last item of `output` are the biases."""

    def __init__(self, hidden: list[list[float]], output: list[float]) -> None:
        self.hidden, self.output = np.array(hidden), np.array(output)

    def chances(self, features: Floats) -> Floats:
        """For each row, the chance that it is wanted. Rounded, so that machines agree on the order."""
        score = np.tanh(features @ self.hidden[:-1] + self.hidden[-1]) @ self.output[:-1] + self.output[-1]
        return np.asarray(np.round(1 / (1 + np.exp(-score)), 6))


PASSAGES = Ranker(**msgspec.json.decode(files(__package__).joinpath("weights.json").read_bytes()))
