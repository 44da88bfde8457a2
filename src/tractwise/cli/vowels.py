"""The `measure` and `tract` commands."""

from typing import Annotated

from typer import Option

from tractwise.cli.options import CorpusArgument, DataArgument, LexiconOption, ModelOption, OutputTable

VowelsOption = Annotated[
    str | None,
    Option(
        "--vowels",
        metavar="LABELS",
        help="The labels that are vowels, with their IPA if wanted: a,ii=iː. The default is ARPAbet, IPA or SAMPA's.",
    ),
]


def measure(
    corpus: CorpusArgument,
    output: OutputTable,
    model: ModelOption = None,
    lexicon: LexiconOption = None,
    vowels: VowelsOption = None,
    tracks: Annotated[bool, Option("--tracks", help="Give F1-F4 at every tenth of each vowel.")] = False,
) -> None:
    """Formants, pitch and duration of every vowel."""
    from tractwise.jobs import measure as job

    table = job.measure(corpus, output, model=model, lexicon=lexicon, vowels=vowels, tracks=tracks)
    print(f"Wrote {output}. Vowels: {len(table)}, flagged: {(table.flag != '').sum()}.")


def tract(
    data: DataArgument,
    output: OutputTable,
    model: ModelOption = None,
    lexicon: LexiconOption = None,
    vowels: VowelsOption = None,
    method: Annotated[
        str, Option(metavar="NAME", help="all-vowels, or two-vowels for Naito's inverse from /a/ and /i/.")
    ] = "all-vowels",
) -> None:
    """Each speaker's vocal tract length, and its oral and pharyngeal parts."""
    from tractwise.jobs import tract as job

    table = job.tract(data, output, model=model, lexicon=lexicon, vowels=vowels, method=method)
    print(f"Wrote {output}. Speakers: {len(table)}, with a length: {table.vtl_cm.count()}.")
