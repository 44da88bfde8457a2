"""The optimiser of the network's weights."""

from collections.abc import Collection, Sequence

import torch

Weights = dict[str, torch.Tensor]

_MUON_MOMENTUM = 0.92
_MUON_WEIGHT_DECAY = 0.1
_MUON_STEP_RMS = 0.2  # about that of Adam's steps, so that both can share one learning rate
_NEWTON_SCHULZ_STEPS = 4


class Optimiser:
    """Muon (Jordan et al. 2024) for the `hidden` matrices, which learns in about half the updates; AdamW for the rest.

    It changes `weights` in place. `dtype` is the precision in which steps are orthogonalised.
    """

    def __init__(self, weights: Weights, hidden: Collection[str], dtype: torch.dtype) -> None:
        self.weights = weights
        self.dtype = dtype
        self.momenta = {name: torch.zeros_like(weights[name]) for name in hidden}
        others = [weight for name, weight in weights.items() if name not in hidden]
        self.adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01, fused=True)

    def step(self, shard_gradients: Sequence[Sequence[torch.Tensor]], learning_rate: float) -> None:
        """Take one step along the sum of the shards' gradients, each of which is in the order of `weights`."""
        by_weight = zip(*shard_gradients, strict=True)
        for (name, weight), parts in zip(self.weights.items(), by_weight, strict=True):
            gradient = sum(parts[1:], parts[0]).float()
            if name in self.momenta:
                self._muon_step(weight, gradient, self.momenta[name], learning_rate)
            else:
                weight.grad = gradient
        self.adam.param_groups[0]["lr"] = learning_rate
        self.adam.step()

    def _muon_step(self, weight: torch.Tensor, gradient: torch.Tensor, momentum: torch.Tensor, rate: float) -> None:
        momentum.lerp_(gradient, 1 - _MUON_MOMENTUM)
        nesterov = gradient.lerp(momentum, _MUON_MOMENTUM)
        direction = orthogonalised(nesterov.to(self.dtype))
        weight.mul_(1 - rate * _MUON_WEIGHT_DECAY)
        weight.sub_(direction, alpha=rate * _MUON_STEP_RMS * max(weight.shape) ** 0.5)


def orthogonalised(matrix: torch.Tensor) -> torch.Tensor:
    """Push a matrix's singular values towards 1, by Muon's quintic Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:  # work with the smaller Gram matrix
        return orthogonalised(matrix.T).T
    x = matrix / (matrix.norm() + 1e-12)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        # X ← a X + (b G + c G²) X, where G = X Xᵀ
        gram = x @ x.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        x = torch.addmm(x, polynomial, x, beta=3.4445)
    return x
