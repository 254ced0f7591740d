"""Trains the built-in encoder: copies are pulled together, and the rest of their batch is pushed away."""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from torch.nn import functional

from clonelens.core.fragments import Fragment
from clonelens.encoders.features import FEATURES, HASH_BITS, KINDS, features_of
from training.examples import MAX_TOKENS, Copies, Examples
from training.export import Tables

DIMENSIONS = 256
# The commonest features learn a vector each. The others share random ones, which match only exactly.
LEARNED_ROWS = 16384
RANDOM_ROWS = 6144
STEPS = 1200
BATCH = 192
RUN = 32
TEMPERATURE = 0.07
DECAY = 0.0007
LEARNING_RATES = (0.0025, 0.015)


def train(examples: Examples, random: Random) -> Tables:
    torch.manual_seed(random.getrandbits(32))
    model = _Encoder(_document_frequencies(examples))
    groups = [[model.vectors], [model.row_gains, model.kind_gains, model.rarity_powers]]
    optimiser = torch.optim.Adam(
        [{"params": group, "lr": rate} for group, rate in zip(groups, LEARNING_RATES, strict=True)],
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min(1, 2 * (1 - step / STEPS)))
    for step in range(STEPS):
        pairs = _solution_batch(examples, random) if step % 2 else _edit_batch(examples, random)
        first, second = model([a for a, _ in pairs] + [b for _, b in pairs]).split(len(pairs))
        logits, twins = first @ second.T / TEMPERATURE, torch.arange(len(pairs))
        loss = functional.cross_entropy(logits, twins) + functional.cross_entropy(logits.T, twins)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        for shared in (model.vectors.grad, model.row_gains.grad):
            assert shared is not None
            shared[LEARNED_ROWS:] = 0
        optimiser.step()
        schedule.step()
        model.vectors.data[:LEARNED_ROWS] *= 1 - DECAY
        if step % 100 == 99:
            print(f"step {step + 1} of {STEPS}: loss {loss.item():.2f}", flush=True)
    weights = model.weights(torch.arange(FEATURES))
    return Tables(model.rows.numpy(), weights.detach().numpy(), model.vectors.detach().numpy())


class _Encoder(torch.nn.Module):  # type: ignore[misc]
    """A feature's weight is a learned power of its rarity, so shared boilerplate counts for little."""

    def __init__(self, frequencies: torch.Tensor) -> None:
        super().__init__()
        self.rarities = torch.log(torch.log(1 / frequencies + 1) / 5)
        self.rows = LEARNED_ROWS + torch.randint(RANDOM_ROWS, (FEATURES,))
        self.rows[frequencies.argsort(descending=True, stable=True)[:LEARNED_ROWS]] = torch.arange(
            LEARNED_ROWS
        )
        self.vectors = torch.nn.Parameter(
            torch.randn(LEARNED_ROWS + RANDOM_ROWS, DIMENSIONS) / DIMENSIONS**0.5
        )
        self.row_gains = torch.nn.Parameter(torch.zeros(LEARNED_ROWS + RANDOM_ROWS))
        self.kind_gains = torch.nn.Parameter(torch.zeros(KINDS))
        self.rarity_powers = torch.nn.Parameter(torch.ones(KINDS))

    def weights(self, features: torch.Tensor) -> torch.Tensor:
        kinds = features >> HASH_BITS
        gains = self.kind_gains[kinds] + self.row_gains[self.rows[features]]
        return torch.exp(gains + self.rarity_powers[kinds] * self.rarities[features])

    def forward(self, bodies: Sequence[Fragment]) -> torch.Tensor:
        features, offsets = (torch.from_numpy(array).long() for array in features_of(bodies))
        totals = functional.embedding_bag(
            self.rows[features],
            self.vectors,
            offsets[:-1],
            mode="sum",
            per_sample_weights=self.weights(features),
        )
        return functional.normalize(totals)


def _document_frequencies(examples: Examples) -> torch.Tensor:
    """The share of bodies with each feature. Large projects are thinned, so their habits don't dominate."""
    pools = [project[:: len(project) // 800 + 1] for project in examples.projects]
    pools += [bodies[::2] for bodies in examples.solutions]
    counts = sum(np.bincount(features_of(pool)[0], minlength=FEATURES) for pool in pools if pool)
    return torch.tensor((counts + 2) / sum(map(len, pools)), dtype=torch.float32)


def _solution_batch(examples: Examples, random: Random) -> Copies:
    """Two solutions each to many problems: all in one language, or across languages."""
    family = random.choice(random.choice(examples.solutions)).group if random.random() < 0.6 else None
    pairs = []
    for bodies in random.sample(examples.solutions, len(examples.solutions)):
        if len(usable := [body for body in bodies if family in (None, body.group)]) > 1:
            first, second = random.sample(usable, 2)
            pairs.append((first, second))
    return pairs[:BATCH]


def _edit_batch(examples: Examples, random: Random) -> Copies:
    """Runs of neighbouring functions, which are each other's hard negatives."""
    pairs: dict[int, tuple[Fragment, Fragment]] = {}
    while len(pairs) < BATCH:
        pool = random.choice(examples.mutants if random.random() < 0.6 else examples.releases)
        start = random.randrange(max(len(pool) - RUN, 1))
        pairs |= {pair[0].key: pair for pair in pool[start : start + RUN] if pair[0].size <= MAX_TOKENS}
    return list(pairs.values())
