"""Transcripts with slips, on the example speech. The truth is where the exact transcript puts each word."""

import csv

import numpy as np
import pytest
import soundfile
from scipy.signal import sawtooth

import tractwise

RATE = 16000
DOG = "The sad dog took his red cup but Bob did not see the bird move"
MISMATCH = "transcript mismatch"


@pytest.fixture(scope="module")
def model():
    return tractwise.load()


@pytest.fixture(scope="module")
def clip(examples):
    return soundfile.read(examples / "man" / "dog.flac")[0]


@pytest.fixture(scope="module")
def truth(model, clip):
    return model.align(clip, RATE, DOG).words


def trusted(found):
    doubted = {span.start for span in found.flags if span.flag == MISMATCH}
    return [word for word in found.words if word.start not in doubted]


def in_place(word, truth, later=0.0):
    start, end = word.start - later, word.end - later
    shared = [min(end, true.end) - max(start, true.start) for true in truth if true.label == word.label]
    return max(shared, default=0) > 0.3 * (end - start)


@pytest.mark.parametrize(
    ("old", "new", "doubt"),
    [
        ("red cup", "red shiny cup", '"shiny"'),
        ("dog took", "took", "lacks"),
        ("Bob", "Lucy", '"Lucy"'),
        ("move", "move across the garden towards the fence where nobody could follow it", "was not heard"),
        ("The sad", "Once upon a time in a village by the river The sad", "was not heard"),
    ],
)
def test_a_slip_is_listed_and_the_other_words_keep_their_places(model, clip, truth, old, new, doubt):
    text = DOG.replace(old, new)
    found = model.align(clip, RATE, text)
    assert all(in_place(word, truth) for word in trusted(found))
    assert len(trusted(found)) >= len(truth) - 3
    assert any(doubt in item.label for item in found.doubts)


def test_another_sentences_transcript_gives_no_trusted_word(model, clip):
    found = model.align(clip, RATE, "Many people enjoy swimming in warm lakes when summer finally arrives")
    assert found.doubts and not trusted(found)


def test_a_list_with_a_repeat_and_a_skip(model, clip, truth):
    spoken = {word.label: clip[round(word.start * RATE) : round(word.end * RATE)] for word in truth}
    said = ["sad", "dog", "dog", "red", "cup", "see", "move"]
    slot = RATE  # each word is said in a second of its own
    samples = np.concatenate([np.pad(spoken[word], (4000, slot - 4000 - len(spoken[word]))) for word in said])
    found = model.align(samples, RATE, "sad dog red cup bird see move")
    assert [(word.label, said[int(word.start)]) for word in found.words] == [
        (word, word) for word in dict.fromkeys(said)
    ]
    assert [doubt.label[:6] for doubt in found.doubts if "match" not in doubt.label] == ['"dog" ', '"bird"']


def test_a_shifted_vowel_is_no_mismatch(clip, truth, tmp_path):
    (tmp_path / "lexicon").write_text("sad S EH1 D\nBob B AO1 B\nred R IH1 D\n")
    found = tractwise.load(lexicon=tmp_path / "lexicon").align(clip, RATE, DOG)
    assert not found.doubts and all(in_place(word, truth) for word in found.words)


def tune(seconds):
    time = np.arange(RATE // 2) / RATE
    chords = [(262, 330, 392), (220, 262, 330), (175, 220, 262), (196, 247, 294)] * (seconds // 2)
    return np.concatenate(
        [sum(sawtooth(2 * np.pi * hz * time) for hz in chord) * np.exp(-3 * time) / 20 for chord in chords]
    )


def test_no_word_or_phone_is_found_in_music(model, clip, truth):
    found = model.align(np.concatenate([tune(4), clip]), RATE, DOG)
    assert len(found.words) == len(truth) and all(in_place(word, truth, later=4) for word in found.words)
    assert found.words[0].start == pytest.approx(4 + truth[0].start, abs=0.05)
    assert not model.recognize(tune(4), RATE).phones


@pytest.mark.parametrize("mark", ["(( ))", "/unintelligible/", "xxx"])
def test_unclear_speech_holds_its_time_and_gives_no_vowel(model, clip, truth, mark):
    found = model.align(clip, RATE, DOG.replace("took his red", mark))
    [unclear] = [phone for phone in found.phones if phone.label == "spn"]
    assert (unclear.start, unclear.end) == pytest.approx((truth[3].start, truth[5].end), abs=0.1)
    assert not found.doubts


def test_a_stage_direction_takes_no_speech(model, clip, truth):
    found = model.align(clip, RATE, DOG.replace("cup", "cup (laughs) {LG}"))
    assert [word.label for word in found.words if word.confidence] == DOG.split()
    assert all(in_place(word, truth) for word in found.words if word.confidence) and not found.doubts


def test_a_guessed_word_is_measured_flagged_and_listed_for_correction(clip, make):
    folder = make({"in/ann/a.wav": clip, "in/ann/a.txt": DOG.replace("Bob", "Bohbb,").replace("red", "wredd")})
    first = tractwise.analyze(folder / "in", folder / "out").vowels
    guessed = first[first.flag.str.contains("guessed pronunciation")]
    assert guessed.word.tolist() == ["wredd", "Bohbb"] and guessed.f1.notna().all()
    assert (folder / "out/guessed.dict").read_text().count("\n") == 2
    again = tractwise.analyze(folder / "in", folder / "out", lexicon=folder / "out/guessed.dict").vowels
    assert not again.flag.str.contains("guessed").any() and again.vowel.tolist() == first.vowel.tolist()


def test_untimed_turns_go_to_their_speakers(examples, make):
    paths = [examples / "man/dog.flac", examples / "woman/geese.flac", examples / "man/father.flac"]
    clips = [soundfile.read(path)[0] for path in paths]
    turns = [
        f"{name}: {path.with_suffix('.txt').read_text().strip()}"
        for name, path in zip(["Tom", "Mary", "Tom"], paths, strict=True)
    ]
    folder = make({"talk.wav": np.concatenate(clips), "talk.txt": "\n".join(turns)})
    found = tractwise.align(folder, folder / "out").utterances
    edges = np.cumsum([0, *map(len, clips)]) / RATE
    assert [(u.speaker, len(u.words)) for u in found] == [(turn.split(":")[0], turn.count(" ")) for turn in turns]
    for u, start, end in zip(found, edges, edges[1:], strict=False):
        assert start <= u.words[0].start < u.words[-1].end <= end


def test_recognised_rows_are_flagged_and_a_run_without_speech_keeps_its_problems(clip, make):
    folder = make({"speech/a.wav": clip, "music/a.wav": tune(4)})
    vowels = tractwise.analyze(folder / "speech").vowels
    assert set(vowels.source) == {"recognized"} and vowels.flag.str.contains("recognized").all()
    with pytest.raises(tractwise.TractwiseError):
        tractwise.analyze(folder / "music", folder / "out")
    with (folder / "out/problems.csv").open() as file:
        assert "no speech" in [row["problem"] for row in csv.DictReader(file)]


def test_given_phones_get_their_words(model, clip, truth, make):
    phones = model.align(clip, RATE, DOG).phones
    ctm = "".join(f"a 1 {phone.start} {phone.end - phone.start:.4f} {phone.label}\n" for phone in phones)
    folder = make({"a.wav": clip, "wav.scp": "a a.wav\n", "text": f"a {DOG}\n", "phones.ctm": ctm})
    assert tractwise.measure(folder).word.tolist() == DOG.split()


def test_slips_in_timit_leave_few_unflagged_vowels_on_wrong_words(data, model):
    rng, corpus = np.random.default_rng(5), tractwise.read_corpus(data / "timit")
    spare = [word.label for u in corpus.utterances for word in u.words]
    right = []
    for u in corpus.utterances:
        text = [rng.choice(spare) if rng.random() < 0.06 else word.label for word in u.words]
        right += [in_place(word, u.words) for word in trusted(model.align(*soundfile.read(u.path), " ".join(text)))]
    assert np.mean(right) > 0.975 and len(right) > 0.85 * len(spare)


def test_mismatches_are_listed_by_time_and_speaker_without_the_other_speakers_talk(examples, make):
    man, woman = (soundfile.read(examples / name / "dog.flac")[0] for name in ("man", "woman"))
    middle, end = len(man) / RATE, (len(man) + len(woman)) / RATE
    lines = [
        f"Ann\t{middle}\t{end}\t{DOG.replace('red', 'shiny red')}",
        f"Tom\t0\t{middle + 2}\t{DOG.replace('Bob', 'quickly Bob')}",
    ]
    folder = make({"talk.wav": np.concatenate([man, woman]), "talk.txt": "\n".join(lines)})
    details = [problem.detail for problem in tractwise.align(folder).problems]
    assert [('Tom: "quickly"' in detail, 'Ann: "shiny"' in detail) for detail in details] == [
        (True, False),
        (False, True),
    ]


def test_a_transcript_of_marks_and_a_silent_recording_are_listed(clip, make):
    files = {"a.wav": clip, "a.txt": DOG, "b.wav": clip, "b.txt": "[00:01:02]", "c.wav": 0 * clip, "c.txt": DOG}
    problems = tractwise.align(make(files)).problems
    assert {("b", "no transcript"), ("c", "no speech")} <= {problem[:2] for problem in problems}
