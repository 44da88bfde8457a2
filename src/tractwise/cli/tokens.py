"""The `classify` and `evaluate` commands."""

from pathlib import Path
from typing import Annotated

from typer import Option

from tractwise.cli.options import DataArgument, LexiconOption, ModelOption, OutputTable

Label = Annotated[str | None, Option(metavar="COL", help="A table's column of classes. The default is vowel or phone.")]
Features = Annotated[
    str | None, Option(metavar="A,B", help="A table's columns to classify by. The default is those of f0 to f3.")
]
WordList = Annotated[
    str | None, Option(metavar="COUNTS", help="How often each speaker said each class: balanced, or iy=2,ih=1.")
]
Context = Annotated[str | None, Option(metavar="A,B", help="Columns to condition on, such as previous,next.")]
Groups = Annotated[str, Option(metavar="N|COL", help="For p1 to p4: how many speaker groups to find, or their column.")]
Phones = Annotated[
    str | None, Option(metavar="A,B", help="A corpus's phones to take as tokens, or vowels. The default is all.")
]
FrontEnd = Annotated[str, Option(metavar="NAME", help="A corpus's features: mel, lpc, auditory or synchrony.")]


def classify(
    data: DataArgument,
    train: Annotated[Path, Option(metavar="DATA", help="Labelled tokens of the same kind, to learn from.")],
    output: OutputTable,
    label: Label = None,
    features: Features = None,
    method: Annotated[str, Option(metavar="NAME", help="space, pooled, p1, p2, p3, p4 or vote.")] = "space",
    known: Annotated[str | None, Option(metavar="COL", help="A column with the labels known already.")] = None,
    word_list: WordList = None,
    context: Context = None,
    groups: Groups = "4",
    phones: Phones = None,
    front_end: FrontEnd = "mel",
    model: ModelOption = None,
    lexicon: LexiconOption = None,
) -> None:
    """Label tokens, knowing which of them came from one speaker."""
    from tractwise.jobs import classify as job

    table = job.classify(
        data,
        output,
        train=train,
        label=label,
        features=features,
        method=method,
        known=known,
        word_list=word_list,
        context=context,
        groups=int(groups) if groups.isdecimal() else groups,
        phones=phones,
        front_end=front_end,
        model=model,
        lexicon=lexicon,
    )
    print(f"Classified {len(table)} tokens of {table['speaker'].nunique()} speakers: {output}")


def evaluate(
    data: DataArgument,
    output: Annotated[Path | None, Option("--output", "-o", metavar="DIR", help="A folder for the tables.")] = None,
    methods: Annotated[
        str, Option(metavar="A,B", help="The methods. Each is tested against the first.")
    ] = "pooled,p1,p2,p3,p4,space",
    train: Annotated[Path | None, Option(metavar="DATA", help="Learn from this, and do not cross-validate.")] = None,
    folds: Annotated[int, Option(metavar="N", help="How many parts to split the speakers into.")] = 5,
    tokens: Annotated[int | None, Option(metavar="N", help="Hear each test speaker in random sets of N.")] = None,
    label: Label = None,
    features: Features = None,
    word_list: WordList = None,
    context: Context = None,
    groups: Groups = "4",
    phones: Phones = None,
    front_end: FrontEnd = "mel",
    model: ModelOption = None,
    lexicon: LexiconOption = None,
) -> None:
    """Compare the ways to classify tokens on held-out speakers: accuracy, significance and confusions."""
    from tractwise.jobs import evaluate as job

    result = job.evaluate(
        data,
        output,
        methods=methods,
        train=train,
        folds=folds,
        tokens=tokens,
        label=label,
        features=features,
        word_list=word_list,
        context=context,
        groups=int(groups) if groups.isdecimal() else groups,
        phones=phones,
        front_end=front_end,
        model=model,
        lexicon=lexicon,
    )
    print(result)
