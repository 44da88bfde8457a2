"""Place the words and phones of transcripts in time."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tractwise.corpus.problems import Problem, report_problems
from tractwise.corpus.records import Corpus
from tractwise.formats.label_output import write_ctm, write_textgrids
from tractwise.formats.output import check_output, write_problems, write_table
from tractwise.formats.read import read_corpus
from tractwise.jobs.labelling import LexiconSource, ModelSource, aligned
from tractwise.jobs.options import command
from tractwise.labelling.labels import mean_confidence
from tractwise.labelling.model import load
from tractwise.problem_kinds import ProblemKind


@command
def align(
    source: str | Path | Corpus,
    output: str | Path | None = None,
    *,
    model: ModelSource = None,
    lexicon: LexiconSource = None,
    adapt: str = "speaker",
) -> Corpus:
    """Return the corpus with `words` and `phones` in time, each with a confidence.

    The folder `output` gets `textgrids/`, `phones.ctm`, `confidence.csv` and `problems.csv`.
    `adapt` is "speaker", "utterance" (each alone) or "none".
    """
    check_output(output, source, lexicon, model, folder=True)
    loaded, corpus = load(model, lexicon=lexicon), read_corpus(source)
    told = [u for u in corpus.utterances if u.text or u.phone_text]
    found = aligned(replace(corpus, utterances=told), loaded, lexicon is not None, adapt)
    remedy = "has no transcript. Put a .txt, .lab or .TextGrid file beside it, or use `recognize`."
    named = {problem.recording for problem in corpus.problems}
    bare = [u for u in corpus.utterances if not (u.text or u.phone_text or u.recording in named)]
    problems = [Problem(u.recording, ProblemKind.NO_TRANSCRIPT, f"{u.path} {remedy}") for u in bare] + found.problems
    found.problems = corpus.problems + problems
    if output is not None:
        write_problems(found.problems, Path(output, "problems.csv"))
    report_problems(problems if found.utterances else found.problems, bool(found.utterances))
    if output is not None:
        write_textgrids(found, Path(output, "textgrids"))
        write_ctm(found, Path(output, "phones.ctm"))
        write_table(_confidences(found), Path(output, "confidence.csv"), keep=True)
    return found


def _confidences(corpus: Corpus) -> Iterator[dict]:
    for u in corpus.utterances:
        whole = mean_confidence(u.phones)
        for start, end, label, confidence in u.phones:
            row = {"recording": u.recording, "utterance": u.id, "phone": label, "start_s": start, "end_s": end}
            yield row | {"confidence": confidence, "utterance_confidence": whole}
