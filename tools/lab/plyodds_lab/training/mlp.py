"""A small network whose odds mirror when the colours are swapped, and its training loop.

It is shown each position twice, as it is and with the colours swapped. White's edge is the
difference of the two first outputs, and the draw's logit the sum of the two second ones.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

Array = Any  # float32
Batch = tuple[Array, Callable[[Array], Array]]  # features, and the loss's gradient by the logits

# From (edge, draw) in each view to the logits of a White win, a draw and a Black win.
AS_SEEN = np.array([[1, 0, -1], [0, 1, 0]], "f4")
AS_MIRRORED = np.array([[-1, 0, 1], [0, 1, 0]], "f4")


def mirror_matrix(names: Sequence[str]) -> Array:
    """Multiplying a row of features by it swaps the colours."""
    matrix = np.zeros((len(names), len(names)), "f4")
    for column, name in enumerate(names):
        twin = name[:-2] + {"_w": "_b", "_b": "_w"}.get(name[-2:], name[-2:])
        matrix[names.index(twin), column] = -1 if name.startswith("lead_") else 1
    return matrix


def softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


@dataclass
class Mlp:
    """A linear part, plus one hidden layer of SiLU units."""

    mirror: Array
    linear: Array  # [feature, 2]
    hidden: Array  # [feature, unit]
    bias: Array  # [unit]
    output: Array  # [unit, 2]

    @classmethod
    def untrained(cls, names: Sequence[str], units: int, dice: np.random.Generator) -> Self:
        hidden = dice.normal(0, len(names) ** -0.5, (len(names), units))
        parts = np.zeros((len(names), 2)), hidden, dice.normal(0, 0.5, units), np.zeros((units, 2))
        return cls(mirror_matrix(names), *(part.astype("f4") for part in parts))

    @classmethod
    def mean_of(cls, networks: Sequence[Self]) -> Self:
        """One wider network whose logits are the mean of theirs."""
        return cls(
            networks[0].mirror,
            np.mean([each.linear for each in networks], axis=0),
            np.hstack([each.hidden for each in networks]),
            np.hstack([each.bias for each in networks]),
            np.vstack([each.output for each in networks]) / np.float32(len(networks)),
        )

    def views(self) -> Iterator[tuple[Array, Array, Array]]:
        """For each view: features to logits, features to units, and units to logits."""
        yield self.linear @ AS_SEEN, self.hidden, self.output @ AS_SEEN
        yield (
            self.mirror @ self.linear @ AS_MIRRORED,
            self.mirror @ self.hidden,
            self.output @ AS_MIRRORED,
        )

    def logits(self, features: Array) -> Array:
        step = 8192
        chunks = range(0, len(features), step)
        return np.vstack([self._forward(features[at : at + step].astype("f4"))[0] for at in chunks])

    def train(self, batches: Iterator[Batch], steps: int, rate: float, decay: float) -> None:
        """AdamW, with a rate that falls to zero."""
        weights = [self.linear, self.hidden, self.bias, self.output]
        means, squares = ([np.zeros_like(each) for each in weights] for _ in range(2))
        for step, (features, loss_gradient) in zip(range(1, steps + 1), batches, strict=False):
            now = rate * min(step / 50, 1) * (1 - step / steps)
            gradients = self._gradients(features, loss_gradient)
            for weight, mean, square, gradient in zip(
                weights, means, squares, gradients, strict=True
            ):
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                weight -= now * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
                weight *= 1 - now * decay * (weight is not self.bias)

    def _forward(self, features: Array) -> tuple[Array, list[tuple[Array, Array]]]:
        logits, layers = np.zeros((len(features), 3), "f4"), []
        for linear, hidden, output in self.views():
            inputs = features @ hidden + self.bias
            gate = 0.5 + 0.5 * np.tanh(0.5 * inputs)
            units = inputs * gate
            logits += features @ linear + units @ output
            layers.append((gate, units))
        return logits, layers

    def _gradients(self, features: Array, loss_gradient: Callable[[Array], Array]) -> list[Array]:
        logits, layers = self._forward(features)
        by_logits = loss_gradient(logits).astype("f4")
        views = []
        identity = np.eye(len(self.mirror), dtype="f4")
        for (gate, units), head, swap in zip(
            layers, (AS_SEEN, AS_MIRRORED), (identity, self.mirror.T), strict=True
        ):
            by_head = by_logits @ head.T
            by_input = (by_head @ self.output.T) * (gate + units * (1 - gate))
            views.append(
                [
                    swap @ (features.T @ by_head),
                    swap @ (features.T @ by_input),
                    by_input.sum(axis=0),
                    units.T @ by_head,
                ]
            )
        return [seen + mirrored for seen, mirrored in zip(*views, strict=True)]
