"""Train a model from transcribed speech."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tractwise.corpus.problems import report_problems
from tractwise.corpus.records import Corpus
from tractwise.errors import TractwiseError
from tractwise.formats.output import check_output, write_problems
from tractwise.formats.read import read_corpus
from tractwise.jobs.labelling import script_of, unknown_in
from tractwise.jobs.options import command
from tractwise.labelling.model import Model
from tractwise.language.lexicon import Lexicon, read_lexicon
from tractwise.parallel import one_blas_thread
from tractwise.problem_kinds import ProblemKind
from tractwise.training.batches import make_batches
from tractwise.training.checkpoints import checkpointed, work_folder
from tractwise.training.corpus import monophones_and_lexicon, training_corpus
from tractwise.training.recipes import Sizes, choose_encoder, choose_recipe

CorpusSource = str | Path | Corpus


@command
def train(
    sources: CorpusSource | Sequence[CorpusSource],
    output: str | Path | None = None,
    *,
    lexicon: str | Path | Lexicon | None = None,
    recipe: str = "default",
    front_end: str | None = None,
    encoder: str | None = None,
    by: str | None = None,
    clusters: int | None = None,
    tree: bool = False,
) -> Model:
    """Train on one corpus or several, from phone transcripts, or from words and a `lexicon` (by default, English).

    `recipe` is "default", "naito1998", "neural" or "encoder". An interrupted run resumes when repeated with the
    same `output`. What was left out is listed in `OUTPUT.problems.csv`. "naito1998" makes a model for each cluster
    of speakers: `by`, `clusters` and `tree` are as in `cluster`, and the default is five by "tract".
    """
    sources = [sources] if isinstance(sources, CorpusSource) else list(sources)
    check_output(output, *sources, lexicon)
    chosen = choose_recipe(recipe, front_end)
    last_stages = []
    if chosen.has_clusters:
        from tractwise.jobs.cluster_models import cluster_stage

        last_stages.append(cluster_stage(by or "tract", clusters, tree, by_words=lexicon is not None))
    elif by or clusters is not None or tree:
        raise TractwiseError("--by, --clusters and --tree need --recipe naito1998. The others adapt without clusters.")
    pretrained = choose_encoder(chosen, encoder)
    given_lexicon = None if lexicon is None else read_lexicon(lexicon)

    corpus = training_corpus(map(read_corpus, sources))
    net, model_lexicon = monophones_and_lexicon(corpus, given_lexicon)
    scripts = [script_of(u, net.phones, model_lexicon, bool(given_lexicon)) for u in corpus.utterances]
    unknown = unknown_in(zip(corpus.utterances, scripts, strict=True))
    for problem in unknown:
        if problem.problem is ProblemKind.WRONG_LANGUAGE:
            raise TractwiseError(problem.detail)

    with work_folder(output, corpus, given_lexicon, recipe, chosen.front_end, pretrained) as folder, one_blas_thread():
        batches, unusable = make_batches(corpus.utterances, scripts, chosen.front_end, folder)
        report_problems(unknown + unusable, any_result=bool(batches))
        problems = corpus.problems + unknown + unusable
        if output and (problems or Path(f"{output}.problems.csv").exists()):
            write_problems(problems, f"{output}.problems.csv")

        model = checkpointed(folder / "0-untrained", partial(chosen.untrained_model, net, model_lexicon, batches))
        stages = [*chosen.stages(Sizes.of(batches, chosen.front_end), pretrained), *last_stages]
        for number, stage in enumerate(stages, 1):
            model = checkpointed(folder / f"{number}-{stage.name}", partial(stage.run, model, batches))
        if output:
            model.save(output)
    return model
