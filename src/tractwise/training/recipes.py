"""The order of the training stages for each recipe, and model sizes that suit the amount of speech."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tractwise.errors import TractwiseError
from tractwise.extras import require_extra
from tractwise.hmm.grammar import phone_bigram
from tractwise.hmm.hmnet import HMnet
from tractwise.hmm.mixtures import Mixtures
from tractwise.labelling.model import Model
from tractwise.language.lexicon import Lexicon
from tractwise.scorers.encoder import DEFAULT_ENCODER, Encoder
from tractwise.scorers.gaussian import GaussianScorer
from tractwise.scorers.sound import cepstral_front_end
from tractwise.speakers.gaussians import Gaussians
from tractwise.training import adaptive_training, flat_start, tying
from tractwise.training.batches import Batch

Stage = Callable[[Model, Sequence[Batch]], Model]

FRONT_ENDS = {"default": "mel", "naito1998": "lpc", "neural": "mel", "encoder": "mel"}  # of each recipe
NETWORK_UPDATES = {"neural": 1200, "encoder": 400}  # for one hour of speech
_ROUND = 500  # updates


def untrained(recipe: str, name: str, net: HMnet, lexicon: Lexicon, batches: Sequence[Batch]) -> Model:
    """All that is known before any alignment: the phone bigram and the reference speaker."""
    plain = recipe == "naito1998"
    features = flat_start.first_features(name, plain)
    shape = len(net), features.projection.matrix.shape[1]
    mixtures = Mixtures(Gaussians(np.zeros(shape), np.ones(shape)), np.ones(len(net)), np.arange(len(net)))
    bigram = phone_bigram((script.plain for batch in batches for script in batch.scripts), len(net.phones))
    warps = None if plain else flat_start.fit_warps(batches, name)
    return Model(GaussianScorer(net, features, mixtures, 0.1 / cepstral_front_end(name).step, warps), bigram, lexicon)


def stages(recipe: str, hours: float) -> list[Stage]:
    """The Gaussian stages of a recipe."""
    start = partial(flat_start.flat_start, passes=12 if hours > 1 else 20, share=max(round(hours / 0.8), 1))
    if recipe == "naito1998":
        grow = partial(tying.split_states, size=200, discriminants=False)
        settle = partial(flat_start.baum_welch, passes=2)
        return [partial(_on_gaussians, stage) for stage in (start, grow, settle)]
    states, gaussians = round(min(330 * hours**0.4, 1500)), round(min(6000 * hours, 6600 * (hours / 3) ** 0.3, 16_000))
    split = partial(tying.split_states, size=states, discriminants=True)
    fit = partial(adaptive_training.fit_mixtures, size=gaussians)
    pool = [partial(adaptive_training.fit_pooled, size=gaussians)] if recipe == "default" else []
    return [partial(_on_gaussians, stage) for stage in (start, split, fit, split, partial(fit, last=True), *pool)]


def _on_gaussians(
    stage: Callable[[GaussianScorer, Sequence[Batch]], GaussianScorer], model: Model, batches: Sequence[Batch]
) -> Model:
    return replace(model, scorer=stage(model.scorer.gaussian, batches))


def encoder_for(recipe: str, name: str, encoder: str | None) -> Encoder | None:
    """The encoder that a recipe reads, if any. What a network could not be trained with is refused now, not later."""
    if encoder and recipe != "encoder":
        raise TractwiseError("--encoder goes with --recipe encoder. Add that, or leave it out.")
    if recipe in NETWORK_UPDATES:
        if name != "mel":
            raise TractwiseError(f"The {recipe} recipe reads mel energies. Leave out --front-end.")
        require_extra(recipe, f"The {recipe} recipe")
    return Encoder.named(encoder or DEFAULT_ENCODER) if recipe == "encoder" else None


def network_stages(recipe: str, hours: float, encoder: Encoder | None) -> list[Stage]:
    """The stages that follow the Gaussian ones. Each lasts a few minutes, so an interruption loses little."""
    if recipe not in NETWORK_UPDATES:
        return []
    from tractwise.training.network_training import learn, start

    total = max(round(NETWORK_UPDATES[recipe] * hours**0.7), 1)
    rounds = [range(first, min(first + _ROUND, total)) for first in range(0, total, _ROUND)]
    return [partial(start, encoder=encoder), *(partial(learn, updates=updates, total=total) for updates in rounds)]
