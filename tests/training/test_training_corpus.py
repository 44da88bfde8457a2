"""Which speech is trained on, and what is said about the rest."""

import csv
import shutil
from dataclasses import replace

import pytest

import tractwise
from tractwise import Corpus, TractwiseError
from tractwise.corpus.flags import Flag, FlaggedSpan
from tractwise.training.corpus import training_corpus
from tractwise.training.scripts import training_scripts


@pytest.fixture
def man(examples, tmp_path):
    """A corpus of three sentences that a test may edit."""
    return shutil.copytree(examples / "man", tmp_path / "corpus" / "man")


def trained(source, path, **options):
    """The bytes of a model's file, and the rows of its problems."""
    tractwise.train(source, path, **options)
    problems = path.with_name(f"{path.name}.problems.csv")
    rows = list(csv.DictReader(problems.read_text("utf-8-sig").splitlines())) if problems.exists() else []
    return path.read_bytes(), rows


def test_the_labels_of_a_flagged_stretch_have_no_effect_on_the_model(man, tmp_path):
    first, *others = tractwise.align(man.parent).utterances
    span = FlaggedSpan(first.words[3].start, first.words[5].end, Flag.TRANSCRIPT_MISMATCH)
    results = []
    for label in "IY1", "S":
        phones = tuple(p._replace(label=label) if span.start <= p.start < span.end else p for p in first.phones)
        wrong = replace(first, phones=phones, phone_text=tuple(p.label for p in phones), flags=(span,))
        results.append(trained(Corpus([wrong, *others]), tmp_path / label))
    assert results[0] == results[1]
    assert [(row["recording"], row["problem"]) for row in results[0][1]] == [(first.recording, "transcript mismatch")]


def test_a_corpus_that_is_all_flagged_is_refused(man):
    flags = (FlaggedSpan(0, 99, Flag.TRANSCRIPT_MISMATCH),)
    with pytest.raises(TractwiseError, match="flagged as a mismatch"):
        tractwise.train(Corpus([replace(u, flags=flags) for u in tractwise.align(man.parent).utterances]))


def test_untimed_turns_of_two_people_are_listed_and_kept_from_either_ones_own_speech(man, caplog):
    both, alone, plain = (replace(u, speaker="ann") for u in tractwise.read_corpus(man.parent).utterances)
    both = replace(both, word_speakers=("ann",) * 3 + ("bob",) * (len(both.text) - 3))
    alone = replace(alone, word_speakers=("ann",) * len(alone.text))
    corpus = training_corpus([Corpus([both, alone, plain])])
    assert [u.speaker for u in corpus.utterances] == ["0/ann + bob", "0/ann", "0/ann"]
    [problem] = corpus.problems
    assert problem.recording == both.recording and "ann, bob" in problem.detail
    assert both.recording in caplog.text


@pytest.mark.parametrize("text", ["こんにちは", "Guten schönen Nachmittag", "wszystko będzie dobrze"])
def test_a_few_unknown_or_guessed_words_are_the_wrong_language(man, tmp_path, text):
    for path in man.glob("*.txt"):
        path.write_text(text, encoding="utf-8")
    with pytest.raises(TractwiseError, match="Most of the text is unknown.*--lexicon"):
        tractwise.train(man.parent, tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["corpus"]


def test_noises_and_time_stamps_have_no_effect_on_the_model(man, tmp_path):
    plain = trained(man.parent, tmp_path / "plain")
    first, *rest = (man / "dog.txt").read_text().split()
    (man / "dog.txt").write_text(" ".join(["{LG}", first, "(laughs) [00:00:01]", *rest, "<noise>"]))
    assert trained(man.parent, tmp_path / "marked") == plain


def test_unclear_unsure_and_optional_words_are_placeholders_and_a_guessed_word_has_phones(man):
    model, utterance = tractwise.load(), tractwise.read_corpus(man.parent).utterances[0]
    text = tuple("Mary: the xxx sad ((big dog)) took ca- (coughs) the blicket".split())  # noqa: SIM905
    [script] = training_scripts([replace(utterance, text=text)], model.script_writer, by_words=True).scripts
    phones = " ".join(model.net.phones[phone] for phone in script.plain_phones)
    assert phones == "spn DH AH spn S AE D spn T UH K spn DH AH B L IH K IH T"


def test_a_transcript_of_marks_alone_is_listed_and_a_corpus_of_them_is_refused(man, tmp_path):
    (man / "dog.txt").write_text("(laughs) xxx")
    _, [row] = trained(man.parent, tmp_path / "model")
    assert (row["recording"], row["problem"]) == ("man/dog", "no transcript")
    for path in man.glob("*.txt"):
        path.write_text("{NS}")
    with pytest.raises(TractwiseError, match="only marks"):
        tractwise.train(man.parent)
