"""Fits the network that turns a pair's signals into log-odds."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from clonelens.search.scores import Network
from clonelens.search.signals import Signals

MEMBERS = 4
UNITS = 4
STEPS = 500
PENALTY = 4e-4


def fit_network(
    signals: Signals, targets: NDArray[np.float64], weights: NDArray[np.float64], seed: int = 0
) -> Network:
    """The mean of a few tiny networks, in none of which more likeness can lower the odds.

    Each pair has two targets and two weights: that it is a copy, and that a maintainer would act on it. One
    scale serves both, since the second only takes higher odds. A target with no weight is left out.
    """
    torch.manual_seed(seed)
    named = signals.likeness | signals.traits
    inputs = torch.tensor(np.column_stack(list(named.values())), dtype=torch.float32)
    centres, spreads = inputs.mean(0), inputs.std(0)
    inputs = (inputs - centres) / spreads
    first = torch.nn.Parameter(torch.rand(len(named), MEMBERS * UNITS) ** 4 / 4)
    biases = torch.nn.Parameter(torch.randn(MEMBERS * UNITS) / 2)
    outputs = torch.nn.Parameter(torch.ones(MEMBERS, UNITS))
    offsets = torch.nn.Parameter(torch.zeros(MEMBERS))
    gap = torch.nn.Parameter(torch.tensor(2.0))
    optimiser = torch.optim.Adam([first, biases, outputs, offsets, gap], lr=0.04)
    truth = torch.tensor(targets, dtype=torch.float32)[:, None].expand(-1, MEMBERS, -1)
    shares = torch.tensor(weights / weights.sum(), dtype=torch.float32)[:, None]
    for _ in range(STEPS):
        odds = (torch.tanh(inputs @ first + biases).view(-1, MEMBERS, UNITS) * outputs).sum(2) + offsets
        both = torch.stack((odds, odds - gap), dim=2)
        loss = functional.binary_cross_entropy_with_logits(both, truth, shares, reduction="sum")
        optimiser.zero_grad()
        torch.autograd.backward(loss + PENALTY * (10 * first.square().sum() + outputs.square().sum()))
        optimiser.step()
        first.data[: len(signals.likeness)].clamp_(min=0)
        outputs.data.clamp_(min=0)
    scaled = first.detach() / spreads[:, None]
    return Network(
        weights={name: _numbers(row) for name, row in zip(named, scaled, strict=True)},
        biases=_numbers(biases - centres @ scaled),
        outputs=_numbers(outputs.flatten() / MEMBERS),
        offset=_numbers(offsets.mean()[None])[0],
    )


def _numbers(values: torch.Tensor) -> list[float]:
    return [round(value, 4) for value in values.tolist()]
