"""Make the bundled `english` model: a network begun on speechocean762/train and finished on three corpora.

python scripts/train_english.py DATA src/tractwise/models/english.model
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import tractwise
from tractwise.corpus.records import Corpus
from tractwise.training.batches import make_batches
from tractwise.training.corpus import training_corpus
from tractwise.training.network_training import start_network, train_network
from tractwise.training.scripts import training_scripts

UNSEEN = ("19", "332", "3947")  # LibriSpeech speakers kept for testing
FIRST_ROUNDS = range(0, 1500, 500)  # the start of the neural recipe on speechocean762/train
FIRST_SCHEDULE = 2513  # the updates that the recipe would make there in all
SECOND_ROUNDS = range(0, 1800, 300)


def with_untrained_network(corpora, folder):
    """The default recipe's model of the corpora with an untrained network, and their aligned batches."""
    model = tractwise.train(corpora)
    utterances, scripts, _ = training_scripts(training_corpus(corpora).utterances, model.script_writer, by_words=False)
    batches, _ = make_batches(utterances, scripts, "mel", folder)
    return start_network(model, batches, None), batches


def trained(model, batches, rounds, total):
    """Make the updates that begin at each of `rounds`, on a schedule of `total` updates."""
    for first in rounds:
        model = train_network(model, batches, range(first, first + rounds.step), total)
    return model


def with_weights_of(model, donor):
    """Give a model the network of another HMnet. A state starts as the mean of the donor's states in its place."""
    assert model.net.phones == donor.net.phones
    alike = (donor.net.monophone_state[:, None] == model.net.monophone_state).astype(np.float32)
    weights = dict(donor.scorer.weights)
    for name in ("states", "states_bias"):
        weights[name] = weights[name] @ (alike / alike.sum(0))
    return replace(model, scorer=replace(model.scorer, weights=weights))


def main(data, output):
    learners = tractwise.read_corpus(data / "speechocean762/train")
    census = tractwise.read_corpus(data / "an4/train")
    books = Corpus([u for u in tractwise.read_corpus(data / "librispeech/read").utterances if u.speaker not in UNSEEN])
    with tempfile.TemporaryDirectory() as folder:
        first, batches = with_untrained_network([learners], Path(folder, "first"))
        first = trained(first, batches, FIRST_ROUNDS, FIRST_SCHEDULE)
        model, batches = with_untrained_network([learners, census, books], Path(folder, "second"))
        # The books, which are corpus 2, are the nearest to what users bring, and count twice.
        batches += [batch for batch in batches if batch.utterances[-1].speaker.startswith("2/")]
        model = trained(with_weights_of(model, first), batches, SECOND_ROUNDS, SECOND_ROUNDS.stop)
    model.save(output)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
