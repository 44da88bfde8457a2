"""Training the network with torch: to name each frame's state, and to make the true phones beat all others."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numba
import numpy as np
import torch
from rich.console import Console
from rich.progress import track
from torch.nn import functional

from tractwise.hmm.grammar import PHONE_PAUSE, phone_grammar, transcript_grammar
from tractwise.hmm.graph import Graph
from tractwise.hmm.hmnet import HMnet
from tractwise.hmm.search import forward_backward
from tractwise.labelling.model import Model
from tractwise.parallel import parallel_map
from tractwise.scorers.encoder import Encoder, has_bfloat16, one_thread
from tractwise.scorers.network import (
    STRIDE,
    TAPS,
    Widths,
    convolve,
    forward,
    mel_windows,
    weight_shapes,
)
from tractwise.scorers.neural import NETWORK_SETTINGS, NetworkScorer
from tractwise.training.batches import Batch
from tractwise.training.network_examples import Example, prepare, shards

_WIDTHS = Widths()
_SHARDS = 4  # an update sums their gradients, so as many workers can share it
_RATE, _DECAY, _DROPOUT = 4e-3, 0.1, 0.05
_SEQUENCE_FROM = 0.7  # the share of training after which whole sequences count too
_FRAME_WEIGHT = 0.3  # of the frames' cross-entropy from then on: it keeps the boundaries in place
_PRIOR_WEIGHT = 0.5  # the scores are log posteriors less this much of the log priors
_SCALE, _TRUTH_BEAM, _RIVAL_BEAM = 0.3, 16.0, 7.0  # of the scores, and of the searches, in sequence training

Weights = dict[str, torch.Tensor]


class _Criterion(NamedTuple):
    """What turns scores into posteriors of states, and the graph of all phone sequences once they count."""

    net: HMnet
    log_prior: torch.Tensor
    rivals: Graph | None


def start(model: Model, batches: Sequence[Batch], encoder: Encoder | None) -> Model:
    """Store the Gaussians' alignments and the encoder's frames, and put a network of random weights in their place."""
    list(parallel_map(partial(prepare, model, encoder), batches, "Encoding" if encoder else "Aligning"))
    weights = _initial(encoder.width if encoder else 0, len(model.net), np.random.default_rng(0))
    gaussian = model.scorer.gaussian
    gaussian = replace(gaussian, mixtures=gaussian.single_gaussians, adaptive=None, pooled_mixtures=None)
    return replace(model, scorer=NetworkScorer(gaussian, weights, encoder), settings=NETWORK_SETTINGS)


def learn(model: Model, batches: Sequence[Batch], updates: range, total: int) -> Model:
    """Make some of the `total` updates. The last one rounds the weights to float16, which halves the file."""
    assert isinstance(model.scorer, NetworkScorer)
    rng, dtype = np.random.default_rng(updates.start + 1), torch.bfloat16 if has_bfloat16() else torch.float32
    weights = {name: torch.tensor(weight) for name, weight in model.scorer.weights.items()}
    counts = sum(np.bincount(batch.load("state") + 1, minlength=len(model.net) + 1)[1:] for batch in batches) + 10
    log_prior = _PRIOR_WEIGHT * torch.tensor(np.log(counts / np.mean(counts)), dtype=torch.float32)
    rivals = Graph.of(phone_grammar(model.bigram, 0.0), model.net, model.settings.duration_weight)
    optimiser, supply = _Optimiser(weights, dtype), shards(model, batches, rng)
    bar = partial(track, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    with one_thread():
        for update in bar(updates, f"Network, from {updates.start / total:.0%}"):
            progress = (update + 0.5) / total
            working = {name: weight.to(dtype) for name, weight in weights.items()}
            criterion = _Criterion(model.net, log_prior, rivals if progress > _SEQUENCE_FROM else None)
            work = list(zip(islice(supply, _SHARDS), rng.spawn(_SHARDS), strict=True))
            gradients = list(parallel_map(partial(_gradients, working, criterion), work))
            optimiser.step(gradients, _RATE * min(progress / 0.03, 1, (1 - progress) / 0.7))
    arrays = {name: (w.half().float() if updates.stop == total else w).numpy() for name, w in weights.items()}
    return replace(model, scorer=replace(model.scorer, weights=arrays))


def _initial(encoder_width: int, states: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    weights = {}
    for name, shape in weight_shapes(_WIDTHS, encoder_width, states).items():
        weight = np.zeros(shape) if len(shape) == 1 else rng.normal(0, 0.7 / np.sqrt(max(shape[0], TAPS)), shape)
        weights[name] = weight.astype(np.float32)
    return weights


def _gradients(
    weights: Weights, criterion: _Criterion, work: tuple[list[Example], np.random.Generator]
) -> Sequence[torch.Tensor]:
    shard, rng = work
    weights = {name: weight.detach().requires_grad_() for name, weight in weights.items()}
    with one_thread():
        logits, spans = _logits(weights, shard, _DROPOUT, rng)
        states, slope = np.full(len(logits), -1), np.zeros(logits.shape, np.float32)
        for span, example in zip(spans, shard, strict=True):
            states[span] = example.states
            if criterion.rivals and example.states.min() >= 0:
                truth = transcript_grammar([[(phone,)] for phone in example.said.tolist()], PHONE_PAUSE)
                scores = _SCALE * logits.detach().numpy()[span]
                _add_sequence_slope(
                    slope[span],
                    scores,
                    Graph.of(truth, criterion.net, NETWORK_SETTINGS.duration_weight),
                    criterion.rivals,
                )
        targets = torch.from_numpy(states)
        loss = functional.cross_entropy(logits + criterion.log_prior, targets, ignore_index=-1, reduction="sum")
        if criterion.rivals:
            loss = _FRAME_WEIGHT * loss + logits.ravel() @ torch.from_numpy(slope).ravel()
        return torch.autograd.grad(loss / len(logits), list(weights.values()))


def _logits(
    weights: Weights, shard: list[Example], dropout: float, rng: np.random.Generator
) -> tuple[torch.Tensor, list[slice]]:
    """The examples as one sequence, with gaps that the convolutions cannot see across; and each one's frames in it."""
    starts = np.cumsum([0] + [len(example.side) + TAPS // 2 for example in shard])
    steps, dtype = starts[-1] + -starts[-1] % 32, weights["side"].dtype  # few sizes, as torch prepares code for each
    windows = torch.zeros(steps * STRIDE, len(weights["local"]), dtype=dtype)
    side, present = torch.zeros(steps, len(weights["side"]), dtype=dtype), torch.zeros(steps, 1, dtype=dtype)
    for first, example in zip(starts, shard, strict=False):
        stop = first + len(example.side)
        windows[first * STRIDE : stop * STRIDE] = torch.from_numpy(mel_windows(example.mel))
        side[first:stop], present[first:stop] = torch.from_numpy(example.side), 1
    kept = torch.from_numpy(rng.random((2 * steps, _WIDTHS.inner), np.float32) >= dropout).to(dtype) / (1 - dropout)

    def dropped(values: torch.Tensor, taps: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
        return _Convolve.apply(values * present, taps, bias) * kept[rng.integers(steps) :][:steps]

    logits = forward(weights, windows, side, torch.relu, lambda x: functional.layer_norm(x, [_WIDTHS.trunk]), dropped)
    firsts = STRIDE * starts[:-1]
    return logits.float(), [slice(t, t + len(example.mel)) for t, example in zip(firsts, shard, strict=True)]


def _add_sequence_slope(slope: np.ndarray, scores: np.ndarray, truth: Graph, rivals: Graph) -> None:
    """Maximum mutual information: the slope of -log p(truth | speech) by each score is the state's posterior under
    all that might have been said, less its posterior under the truth."""
    total, right = forward_backward(truth, scores, _TRUTH_BEAM)
    rival_total, anything = forward_backward(rivals, scores, _RIVAL_BEAM, 0.002)
    if min(total, rival_total) > -np.inf:
        np.add.at(slope, (anything.frame, anything.state), anything.weight.astype(np.float32))
        np.add.at(slope, (right.frame, right.state), -right.weight.astype(np.float32))


class _Convolve(torch.autograd.Function):
    """`convolve` and its gradients, which take torch's own convolution ten times as long."""

    @staticmethod
    def forward(context: Any, *tensors: torch.Tensor) -> torch.Tensor:
        context.arrays = [tensor.detach().float().numpy() for tensor in tensors]
        return torch.from_numpy(convolve(*context.arrays)).to(tensors[0].dtype)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, ...]:
        (values, taps, bias), after = context.arrays, gradient.float().contiguous().numpy()
        gradients = convolve(after, taps[::-1].copy(), 0 * bias), _correlate(values, after), after.sum(0)
        return tuple(torch.from_numpy(array).to(gradient.dtype) for array in gradients)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _correlate(values: np.ndarray, after: np.ndarray) -> np.ndarray:
    result, half = np.zeros((TAPS, values.shape[1]), np.float32), TAPS // 2
    for t in range(len(values)):
        for k in range(max(half - t, 0), min(len(values) + half - t, TAPS)):
            row, value, weight = result[k], values[t + k - half], after[t]
            for c in range(len(row)):
                row[c] += value[c] * weight[c]
    return result


class _Optimiser:
    """Muon (Jordan et al. 2024) for the hidden matrices, which learns in about half the updates; Adam for the rest."""

    def __init__(self, weights: Weights, dtype: torch.dtype) -> None:
        self.weights, self.dtype = weights, dtype
        self.momenta = {
            name: torch.zeros_like(weight)
            for name, weight in weights.items()
            if weight.ndim == 2 and min(weight.shape) >= _WIDTHS.local and name != "states"
        }
        others = [weight for name, weight in weights.items() if name not in self.momenta]
        self.adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01, fused=True)

    def step(self, gradients: list[Sequence[torch.Tensor]], rate: float) -> None:
        for (name, weight), parts in zip(self.weights.items(), zip(*gradients, strict=True), strict=True):
            gradient = sum(parts[1:], parts[0]).float()
            if name in self.momenta:
                direction = _orthogonal(gradient.lerp(self.momenta[name].lerp_(gradient, 0.08), 0.92).to(self.dtype))
                weight.mul_(1 - rate * _DECAY).sub_(direction, alpha=rate * 0.2 * max(weight.shape) ** 0.5)
            else:
                weight.grad = gradient
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()


def _orthogonal(matrix: torch.Tensor) -> torch.Tensor:
    """The matrix with its singular values pushed towards 1, by Newton-Schulz iterations."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    x = matrix / (matrix.norm() + 1e-12)
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
