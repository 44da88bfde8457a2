"""Words for phones that were placed without them."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from rapidfuzz.distance import Levenshtein

from tractwise.corpus.records import Interval
from tractwise.labelling.alignment import mean_confidence
from tractwise.labelling.script import Script, ScriptWriter

_MOST_UNLIKE = 0.5  # edits for each phone


def words_over(phones: Sequence[Interval], words: Script, writer: ScriptWriter) -> tuple[Interval, ...]:
    """Return the words in time. Each phone joins the word with whose pronunciation the edit distance matches it.

    If the phones are too unlike the lexicon's, as in another language, there are no words rather than wrong ones.
    """
    items = words.without_noises().items
    said = writer.of_phones([phone.label for phone in phones]).plain_phones
    if Levenshtein.normalized_distance(said, words.plain_phones) > _MOST_UNLIKE:
        return ()
    item_of_written = np.repeat(np.arange(len(items)), [len(item.variants[0]) for item in items])
    written_places = [
        np.linspace(block.dest_start, block.dest_end, block.src_end - block.src_start, endpoint=False)
        for block in Levenshtein.opcodes(said, words.plain_phones)
    ]
    item_of_phone = item_of_written.take(np.concatenate(written_places).astype(int), mode="clip").tolist()
    spans = []
    for item, run in groupby(zip(item_of_phone, phones, strict=True), key=lambda pair: pair[0]):
        own = [phone for _, phone in run]
        spans.append(Interval(own[0].start, own[-1].end, items[item].word.spelling, mean_confidence(own)))
    return tuple(spans)
