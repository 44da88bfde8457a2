import ast
import re
from pathlib import Path

import numpy as np
import pytest

import tractwise
from tractwise.formats.audio import read_audio
from tractwise.speakers.clustering import ROOT


@pytest.fixture(scope="module")
def corpora(timit):
    return [tractwise.read_corpus(timit[0] / name) for name in ("TRAIN", "TEST")]


@pytest.fixture(scope="module")
def model(corpora, tmp_path_factory):
    path = tmp_path_factory.mktemp("naito") / "naito.model"
    tractwise.train(corpora[0], path, recipe="naito1998", by="vtl", clusters=2)
    return tractwise.load(path)


@pytest.fixture(scope="module")
def trainer(model, corpora):
    return tractwise.ClusterTrainer(model, corpora[0])


def test_the_script_finds_the_effects_planted_in_a_timit_tree(timit, run, tmp_path):
    results = run("naito1998", timit[0] / "TRAIN", timit[0] / "TEST", tmp_path, "--phrases", "2")
    value = results["value"]
    assert results.index.is_unique
    assert (value["corpus, men", "training speakers"], value["corpus, all", "training speakers"]) == (5, 10)
    assert "10, tract" in value["accuracy, all"]
    assert "10, tract" not in value["accuracy, men"]
    assert value["mean length, men", "total, two vowels"] > value["mean length, all", "total, two vowels"]
    for method in "acoustic", "vtl", "tract", "tract from two vowels":
        assert value["accuracy, all", f"3, {method}"] > value["accuracy, all", "no clusters"]
    assert len(list(tmp_path.glob("*.png"))) == 6


def test_planted_lengths_are_recovered_from_the_audio(timit, trainer):
    found = trainer.lengths.set_index("speaker")
    for part in "oral", "pharyngeal":
        assert np.corrcoef(found[f"{part}_cm"], timit[1].loc[found.index, part])[0, 1] > 0.9


@pytest.mark.parametrize("by", ["acoustic", "vtl", "tract"])
def test_two_clusters_divide_long_tracts_from_short(timit, trainer, by):
    size = timit[1].loc[trainer.speakers].sum(axis=1).to_numpy()
    short, long = sorted((size[members] for members in trainer.clusters(by, 2).members), key=np.mean)
    assert short.max() < long.min()


def test_every_way_of_selecting_gives_an_extreme_speaker_their_cluster(timit, model, corpora):
    spoken = corpora[1].by_speaker()
    size = timit[1].loc[list(spoken)].sum(axis=1)
    lengths = tractwise.tract(corpora[1], method="two-vowels").set_index("speaker")
    for node, name in enumerate([size.idxmin(), size.idxmax()]):
        phrases, speaker = tractwise.Phrases(model, spoken[name][:2]), tractwise.Speaker()
        model.recognize(*read_audio(spoken[name][1]), speaker=speaker)
        nearest = model.clusters.nearest(*lengths.loc[name, ["oral_cm", "pharyngeal_cm"]])
        chosen = [phrases.select(model.clusters, transcribed=told) for told in (True, False)]
        assert [*chosen, nearest, speaker.cluster] == [node] * 4
        model.recognize(*read_audio(spoken[name][1]), speaker=(given := tractwise.Speaker(cluster=1 - node)))
        assert given.cluster == 1 - node


def test_a_training_speaker_descends_the_tree_to_a_node_that_holds_them(model, trainer, corpora):
    tree, models = trainer.clusters("acoustic", tree=True), trainer.fit("acoustic", tree=True).clusters
    assert (tree.parent == ROOT).sum() == 5
    for number, utterances in enumerate(corpora[0].by_speaker().values()):
        assert number in tree.members[tractwise.Phrases(model, utterances[1:]).select(models)]


def test_a_cluster_has_its_frames_mean_and_no_less_than_the_pooled_variance(model, trainer, corpora):
    members, models = trainer.clusters("vtl", 2).members[0], trainer.fit("vtl", 2).clusters
    spoken = list(corpora[0].by_speaker().values())
    frames = np.vstack([x for n in members for x in tractwise.Phrases(model, spoken[n]).features])
    weights = trainer.statistics.count[members].sum(0)
    assert np.average(models.mean[0], 0, weights) == pytest.approx(frames.mean(0), abs=0.01)
    pooled = trainer.statistics.total()
    assert (models.variance >= 0.99 * pooled.variance)[:, pooled.count > 1].all()


def test_cluster_options_are_checked_before_training(corpora):
    with pytest.raises(tractwise.TractwiseError, match="need --recipe naito1998"):
        tractwise.train(corpora[0], clusters=3)
    with pytest.raises(tractwise.TractwiseError, match="Choose tract, vtl or acoustic"):
        tractwise.train("absent", recipe="naito1998", by="age")


@pytest.mark.parametrize("name", ["common", "niyogi1992", "naito1998"])
def test_the_scripts_use_only_the_public_names(name):
    text = (Path(__file__).parents[2] / "papers" / f"{name}.py").read_text(encoding="utf-8")
    imports = [ast.unparse(node) for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Import | ast.ImportFrom)]
    ours = {line for line in imports if "tractwise" in line}
    assert ours - {"from tractwise.extras import require_extra"} == {"import tractwise as tw"}
    assert set(re.findall(r"\btw\.(\w+)", text)) <= set(tractwise.__all__)
