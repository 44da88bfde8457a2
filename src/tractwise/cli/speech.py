"""The `train`, `align` and `recognize` commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tractwise.cli.options import CorpusArgument, LexiconOption, ModelOption, OutputFolder

AdaptOption = Annotated[
    str, Option(metavar="speaker|utterance|none", help="What to infer the speaker from: all their speech, or less.")
]


def train(
    corpora: Annotated[list[Path], Argument(metavar="CORPUS...", help="Transcribed speech, in any form of corpus.")],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    lexicon: LexiconOption = None,
    recipe: Annotated[str, Option(metavar="NAME", help="default, naito1998, neural or encoder.")] = "default",
    front_end: Annotated[
        str | None, Option(metavar="NAME", help="mel, lpc, auditory or synchrony. The default is the recipe's.")
    ] = None,
    encoder: Annotated[
        str | None, Option(metavar="NAME", help="For the encoder recipe: a name on the Hugging Face hub, or a folder.")
    ] = None,
    by: Annotated[
        str | None, Option(metavar="NAME", help="For naito1998: cluster speakers by tract (default), vtl or acoustic.")
    ] = None,
    clusters: Annotated[int | None, Option(metavar="N", help="For naito1998: how many clusters (default 5).")] = None,
    tree: Annotated[bool, Option("--tree", help="For naito1998: a model for each node of a tree.")] = False,
) -> None:
    """Train a model from transcribed speech, in any language. An interrupted run resumes."""
    from tractwise.jobs import train as job

    model = job.train(
        corpora,
        output,
        lexicon=lexicon,
        recipe=recipe,
        front_end=front_end,
        encoder=encoder,
        by=by,
        clusters=clusters,
        tree=tree,
    )
    print(f"Wrote {output}: {len(model.phones)} phones, {len(model.net)} states.")


def align(
    corpus: CorpusArgument,
    output: OutputFolder,
    model: ModelOption = None,
    lexicon: LexiconOption = None,
    adapt: AdaptOption = "speaker",
) -> None:
    """Place the words and phones of transcripts in time."""
    from tractwise.jobs import align as job

    found = job.align(corpus, output, model=model, lexicon=lexicon, adapt=adapt)
    print(f"Wrote {output}. Utterances aligned: {len(found.utterances)}. Problems: {len(found.problems)}.")


def recognize(
    corpus: CorpusArgument,
    output: OutputFolder,
    model: ModelOption = None,
    lexicon: LexiconOption = None,
    adapt: AdaptOption = "speaker",
    words: Annotated[bool, Option("--words", help="Hear any sequence of the lexicon's words, not phones.")] = False,
    sentences: Annotated[
        Path | None, Option(metavar="FILE", help="Hear the words of these sentences, one a line, under their bigram.")
    ] = None,
) -> None:
    """Find the phones, or the words of a small vocabulary, in speech."""
    from tractwise.jobs import recognize as job

    found = job.recognize(corpus, output, model=model, lexicon=lexicon, adapt=adapt, words=words, sentences=sentences)
    print(f"Wrote {output}. Utterances recognised: {len(found.utterances)}. Problems: {len(found.problems)}.")
