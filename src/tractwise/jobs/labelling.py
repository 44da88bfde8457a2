"""The first step of `analyze`: phones for every utterance."""

from pathlib import Path

from tractwise.corpus.records import Corpus
from tractwise.labelling.corpus import label_corpus
from tractwise.labelling.model import Model, load
from tractwise.language.lexicon import Lexicon

ModelSource = str | Path | Model | None
LexiconSource = str | Path | Lexicon | None


def with_phones(
    corpus: Corpus, *, model: ModelSource = None, lexicon: LexiconSource = None, adapt: str = "speaker"
) -> Corpus:
    """Keep the phone boundaries that exist, align where there is a transcript, and recognise where there is none."""
    if all(utterance.is_labelled for utterance in corpus.utterances):
        return corpus
    return label_corpus(corpus, load(model, lexicon=lexicon), by_words=lexicon is not None, adapt=adapt)
