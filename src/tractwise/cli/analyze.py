"""The `analyze` command."""

from tractwise.cli.options import CorpusArgument, LexiconOption, ModelOption, OutputFolder
from tractwise.cli.vowels import VowelsOption


def analyze(
    corpus: CorpusArgument,
    output: OutputFolder,
    model: ModelOption = None,
    lexicon: LexiconOption = None,
    vowels: VowelsOption = None,
) -> None:
    """The main job: TextGrids, vowel formants, vocal tracts, speaker clusters and a report."""
    from tractwise.jobs import analyze as job

    found = job.analyze(corpus, output, model=model, lexicon=lexicon, vowels=vowels)
    print(f"{found}\nOpen {found.report} in a browser.")
