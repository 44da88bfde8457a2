"""Train a model from transcribed speech."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tractwise.corpus.problems import report_problems
from tractwise.corpus.records import Corpus
from tractwise.formats.output import check_output, write_problems
from tractwise.formats.read import read_corpus
from tractwise.jobs.options import command
from tractwise.labelling.model import Model
from tractwise.labelling.script import ScriptWriter
from tractwise.language.lexicon import Lexicon, read_lexicon
from tractwise.parallel import one_blas_thread
from tractwise.training.batches import make_batches
from tractwise.training.checkpoints import checkpointed, work_folder
from tractwise.training.corpus import monophones_and_lexicon, training_corpus
from tractwise.training.recipes import Sizes, choose_clustering, choose_encoder, choose_recipe
from tractwise.training.scripts import training_scripts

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
    clustering = choose_clustering(chosen, by, clusters, tree, by_words=lexicon is not None)
    pretrained = choose_encoder(chosen, encoder)
    given_lexicon = None if lexicon is None else read_lexicon(lexicon)

    corpus = training_corpus(map(read_corpus, sources))
    net, model_lexicon = monophones_and_lexicon(corpus, given_lexicon)
    writer = ScriptWriter(net.phones, model_lexicon)
    utterances, scripts, text_problems = training_scripts(corpus.utterances, writer, by_words=bool(given_lexicon))

    with work_folder(output, corpus, given_lexicon, recipe, chosen.front_end, pretrained) as folder, one_blas_thread():
        batches, sound_problems = make_batches(utterances, scripts, chosen.front_end, folder)
        report_problems(text_problems + sound_problems, any_result=bool(batches))
        problems = corpus.problems + text_problems + sound_problems
        if output and (problems or Path(f"{output}.problems.csv").exists()):
            write_problems(problems, f"{output}.problems.csv")

        model = checkpointed(folder / "0-untrained", partial(chosen.untrained_model, net, model_lexicon, batches))
        stages = chosen.stages(Sizes.of(batches, chosen.front_end), pretrained, clustering)
        for number, stage in enumerate(stages, 1):
            model = checkpointed(folder / f"{number}-{stage.name}", partial(stage.run, model, batches))
        if output:
            model.save(output)
    return model
