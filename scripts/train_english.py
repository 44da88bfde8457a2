"""Make the bundled `english` model: a network begun on speechocean762/train and finished on three corpora.

python scripts/train_english.py DATA src/tractwise/models/english.model
"""

import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import tractwise
from tractwise.corpus.records import Corpus
from tractwise.jobs.labelling import script_of
from tractwise.jobs.train import _batches, _transcribed
from tractwise.training.network_training import learn, start

UNSEEN = ("19", "332", "3947")  # LibriSpeech speakers kept for testing


def started(sources, folder):
    """The default recipe's model of the corpora with an untrained network, and their aligned batches."""
    model = tractwise.train(sources)
    script = partial(script_of, phones=model.net.phones, lexicon=model.lexicon, by_words=False)
    batches = _batches(_transcribed(sources), script, folder, "mel")
    return start(model, batches, None), batches


def carried(first, net):
    """The first model's network for another HMnet. A state starts as the mean of the old ones in its place."""
    old, new = (np.char.add(np.array(n.phones)[n.centre], (n.begin // 2).astype(str)) for n in (first.net, net))
    alike = (old[:, None] == new).astype(np.float32)
    weights = dict(first.network.weights)
    for name in ("states", "states_bias"):
        weights[name] = weights[name] @ (alike / alike.sum(0))
    return replace(first.network, weights=weights)


def main(data, output):
    learners, census = data / "speechocean762/train", data / "an4/train"
    books = Corpus([u for u in tractwise.read_corpus(data / "librispeech/read").utterances if u.speaker not in UNSEEN])
    with tempfile.TemporaryDirectory() as folder:
        first, batches = started([learners], Path(folder, "first"))
        for update in range(0, 1500, 500):  # the first three rounds of the neural recipe
            first = learn(first, batches, range(update, update + 500), 2513)
        model, batches = started([learners, census, books], Path(folder, "second"))
        model = replace(model, network=carried(first, model.net))
        # The books are the nearest to what users bring, and count twice.
        batches += [batch for batch in batches if batch.utterances[-1].speaker.startswith("2/")]
        for update in range(0, 1800, 300):
            model = learn(model, batches, range(update, update + 300), 1800)
    model.save(output)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
