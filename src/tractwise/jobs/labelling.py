"""Give a corpus's utterances their phones, a speaker at a time: by alignment or by recognition."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from tractwise.acoustics.spectra import RATE
from tractwise.corpus.flags import Flag, FlaggedSpan
from tractwise.corpus.problems import Problem, as_problem, report_problems
from tractwise.corpus.records import Corpus, Source, Utterance
from tractwise.errors import TractwiseError, listing
from tractwise.formats.audio import read_audio
from tractwise.hmm.search_graph import SearchGraph
from tractwise.labelling import long
from tractwise.labelling.labels import with_words
from tractwise.labelling.model import Model, load
from tractwise.labelling.script import Script
from tractwise.language.lexicon import Lexicon
from tractwise.parallel import parallel_map
from tractwise.problem_kinds import ProblemKind
from tractwise.scorers.speaker import Speaker
from tractwise.training.batches import Turn, seconds_of, too_short, turns

ModelSource = str | Path | Model | None
LexiconSource = str | Path | Lexicon | None

ADAPTATIONS = ("speaker", "utterance", "none")
WRONG_LANGUAGE = ProblemKind.WRONG_LANGUAGE
_REMEDIES = {
    ProblemKind.UNKNOWN_WORD: "Add it with --lexicon.",
    ProblemKind.UNKNOWN_PHONE: "Use the model's phones, or train on yours.",
}

log = logging.getLogger("tractwise")


def with_phones(
    corpus: Corpus, *, model: ModelSource = None, lexicon: LexiconSource = None, adapt: str = "speaker"
) -> Corpus:
    """Keep phone boundaries that exist, align where there is a transcript, and recognise where there is none."""
    bare = [u for u in corpus.utterances if not u.phones]
    if not bare:
        return corpus
    loaded = load(model, lexicon=lexicon)
    told = aligned(Corpus([u for u in bare if u.text or u.phone_text]), loaded, lexicon is not None, adapt)
    heard = recognized(Corpus([u for u in bare if not (u.text or u.phone_text)]), loaded, None, None, adapt)
    done = {(u.id, u.speaker, u.start): u for u in told.utterances + heard.utterances}
    utterances = [
        found for u in corpus.utterances if (found := u if u.phones else done.get((u.id, u.speaker, u.start)))
    ]
    report_problems(told.problems + heard.problems, bool(utterances))
    return replace(corpus, utterances=utterances, problems=corpus.problems + told.problems + heard.problems)


def aligned(corpus: Corpus, model: Model, by_words: bool, adapt: str) -> Corpus:
    """The utterances that could be aligned with their transcripts, and the problems met."""
    script = partial(script_of, phones=model.net.phones, lexicon=model.lexicon, by_words=by_words)
    unknown = unknown_in((u, script(u)) for u in corpus.utterances)
    found = _labelled(corpus, partial(_turn, model, script, None, adapt), adapt, "Aligning")
    return replace(found, problems=unknown + found.problems)


def recognized(corpus: Corpus, model: Model, vocabulary: Script | None, task: SearchGraph | None, adapt: str) -> Corpus:
    """The utterances with the phones that the model hears in them or, given a vocabulary and its task, the words."""
    if not corpus.utterances:
        return corpus
    work = partial(_turn, model, partial(_always, vocabulary), task or model.phone_search, adapt)
    return _labelled(corpus, work, adapt, "Recognising")


def script_of(utterance: Utterance, phones: tuple[str, ...], lexicon: Lexicon, by_words: bool) -> Script:
    """The phone transcript if there is one, unless words are asked for."""
    if utterance.phone_text and not (by_words and utterance.text):
        return Script.of_phones(utterance.phone_text, phones)
    return Script.of_words(utterance.text, lexicon, phones)


def unknown_in(scripts: Iterable[tuple[Utterance, Script]]) -> list[Problem]:
    """A problem for each word that the lexicon lacks, and each phone that the model lacks, in each recording."""
    places: Counter[tuple[str, ProblemKind, str]] = Counter()
    units = lost = 0
    for u, script in scripts:
        unknown = [(ProblemKind.UNKNOWN_WORD, word) for word in script.unknown_words]
        unknown += [(ProblemKind.UNKNOWN_PHONE, phone) for phone in script.unknown_phones]
        places.update((u.recording, *pair) for pair in unknown)
        units, lost = units + len(script.units), lost + min(len(unknown), len(script.units))
    totals, problems = Counter(place[1:] for place in places.elements()), []
    if lost > max(units / 2, 10):
        detail = f"Most of the text is unknown ({lost} of {units}). Is it in the language of the model and lexicon?"
        problems.append(Problem("", WRONG_LANGUAGE, f"{detail} For another, train a model with its --lexicon."))
    for (recording, kind, name), count in places.items():
        detail = f'"{name}" ({count} here, {totals[kind, name]} in all) was aligned as a placeholder.'
        problems.append(Problem(recording, kind, f"{detail} {_REMEDIES[kind]}"))
    if totals:
        log.warning("Unknown: %s", listing(f"{name} ({count})" for (_, name), count in totals.most_common()))
    return problems


def _always(script: Script | None, utterance: Utterance) -> Script | None:
    return script


def _labelled(corpus: Corpus, work: partial, adapt: str, description: str) -> Corpus:
    if adapt not in ADAPTATIONS:
        raise TractwiseError(f"--adapt is {adapt!r}. Choose from {', '.join(ADAPTATIONS)}.")
    shares, place = list(turns(corpus)), {id(u): i for i, u in enumerate(corpus.utterances)}
    done: dict[int, Utterance] = {}
    problems = []
    for turn, (found, trouble) in zip(shares, parallel_map(work, shares, description), strict=True):
        done |= {place[id(turn.utterances[i])]: utterance for i, utterance in found.items()}
        problems += trouble
    return replace(corpus, utterances=[done[i] for i in sorted(done)], problems=problems)


def _turn(
    model: Model, script: partial, task: SearchGraph | None, adapt: str, turn: Turn
) -> tuple[dict, list[Problem]]:
    """The turn's labelled utterances by their place in it, and its problems."""
    utterances, scripts = turn.utterances, list(map(script, turn.utterances))
    sounds, found, problems = {}, {}, []
    for i, u in enumerate(utterances):
        try:
            if turn.seconds > long.LONG_S and (seconds := seconds_of(u)) > long.LONG_S:
                found[i] = long.label(model, partial(_span, u), seconds, scripts[i], task, _speaker(adapt))
            elif len((sound := model.sound(read_audio(u, RATE)[0])).loud) >= 3 * (1 if task else len(scripts[i].units)):
                sounds[i] = sound
            else:
                raise too_short(u)
        except (TractwiseError, OSError) as error:
            problems.append(as_problem(u.recording, error))
    for group in [[i] for i in sounds] if adapt == "utterance" or not sounds else [list(sounds)]:
        tasks = [task or model.task(scripts[i]) for i in group]
        results = model.label([sounds[i] for i in group], [scripts[i] for i in group], tasks, _speaker(adapt))
        for i, result in zip(group, results, strict=True):
            if result is None:
                problems.append(as_problem(utterances[i].recording, too_short(utterances[i])))
            else:
                found[i] = result
    done = {}
    for i, result in found.items():
        u = utterances[i]
        if not task and u.text and not scripts[i].words:
            result = with_words(result, Script.of_words(u.text, model.lexicon, model.net.phones), scripts[i])
        words, phones, doubts = result.moved(u.start) if u.start else result
        problems += [
            Problem(u.recording, ProblemKind.TRANSCRIPT_MISMATCH, f"{a:.1f} to {b:.1f} s: {why}")
            for a, b, why, _ in doubts
        ]
        if phones or task:
            flags = tuple(FlaggedSpan(doubt.start, doubt.end, Flag.TRANSCRIPT_MISMATCH) for doubt in doubts)
            source = Source.RECOGNIZED if task else Source.ALIGNED
            done[i] = replace(u, words=words, phones=phones, source=source, flags=flags)
    return done, problems


def _speaker(adapt: str) -> Speaker | None:
    return None if adapt == "none" else Speaker()


def _span(utterance: Utterance, start: float, end: float) -> np.ndarray:
    return read_audio(replace(utterance, start=utterance.start + start, end=utterance.start + end), RATE)[0]
