"""What the tiers of a TextGrid mean: whose words, whose phones, whose turns, and which are none of these."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations
from pathlib import Path
from statistics import median

from tractwise.corpus.cutting import split_aligned, with_boundaries
from tractwise.corpus.records import Interval, Tier, Utterance
from tractwise.corpus.text import split_words
from tractwise.errors import TractwiseError, listing
from tractwise.formats.options import Options
from tractwise.problem_kinds import ProblemKind

Roles = dict[int, tuple[str, str]]  # by the position of a tier: what it holds, and whose it is


_ROLES = {
    "phones": r"(?:ph|f)on(?:e[ns]?|os?|i|[eèé]m(?:e[ns]?|as?|i)?|etics?)?|phns?|segment(?:s|e|os)?|mau|laute?|音素",
    "words": r"words?|wrds?|ort(?:-mau)?|mots?|pala[bv]ras?|wort|wörter|parol[ae]|woord(?:en)?|ord|слова|単語",
    "vowels": r"vowels?|vokale?|voyelles?|vocal(?:es)?",
    "turns": r"utt(?:erance)?s?|sentences?|transcript(?:ion)?s?|text|orthography|ortho|speech|turns?|phrases?|ipus?|tx",
    "other": r"original|notes?|comments?|remarks?|tones?|tobi|breaks?|styles?|topics?|tasks?|translations?|misc|ft|ref|"
    r"gloss(?:es)?|noises?|silences|background|events?|syll(?:able)?s?|pos|kan(?:-mau)?|mas|notizen|kommentare?|"
    r"notas?|commentaires?",
}


@dataclass
class Voice:
    """One speaker's tiers. `name` is empty if the tiers do not say who speaks."""

    name: str
    tiers: dict[str, list[Interval]] = field(default_factory=dict)  # by role, without pauses


def role_of(name: str) -> tuple[str, str]:
    """What a tier's name says that it holds, and whose it is: `Ann - phones` gives ("phones", "Ann")."""
    for role in ("other", "words", "phones", "vowels", "turns"):
        word = f"(?:{_ROLES[role]})"
        for pattern in (rf"(?:(.*?)[\W_]+)?{word}\W*", rf"{word}(?:[\W_]+|(?=\d))(.*?)[)\]]?"):
            if match := re.fullmatch(pattern, name.strip()[:200], re.IGNORECASE):
                return role, match[1] or ""
    return "", name.strip()


def find_voices(path: Path, tiers: list[Tier], options: Options) -> list[Voice]:
    """Sort the tiers of the TextGrid at `path` by speaker and role, as the options say or else as their names do."""
    spoken = {
        index: row
        for index, tier in enumerate(tiers)
        if not tier.points
        and (row := [i._replace(label=i.label.strip()) for i in tier.intervals if not options.is_silence(i.label)])
    }
    named = {index: role_of(tiers[index].name) for index in spoken}
    roles = _chosen_roles(path, tiers, named, options) or _guessed_roles(path, tiers, named, spoken, options)
    owners = {owner for _, owner in roles.values()}
    if len(owners - {""}) == 1 and len({role for role, _ in roles.values()}) == len(roles):
        roles = {index: (role, max(owners)) for index, (role, _) in roles.items()}
    voices: dict[tuple[str, int], Voice] = {}
    seen: Counter[tuple[str, str]] = Counter()
    for index, (role, owner) in sorted(roles.items()):
        seen[role, owner] += 1
        repeat = seen[role, owner]  # a name that comes again is another speaker's
        voice = voices.setdefault((owner, repeat), Voice(owner if repeat == 1 else f"{owner} {repeat}".strip()))
        voice.tiers[role] = spoken.get(index, [])
    return [voice for voice in voices.values() if any(voice.tiers.values())]


def _chosen_roles(path: Path, tiers: list[Tier], named: Roles, options: Options) -> Roles:
    roles = {}
    for role, wanted in (("turns", options.tiers), ("words", options.word_tiers), ("phones", options.phone_tiers)):
        found = _select(path, tiers, wanted)
        for index in found:
            kind, owner = role_of(tiers[index].name)
            if role == "turns":
                roles[index] = (kind if kind in ("words", "phones") else role, owner)
            else:
                roles[index] = (role, owner if kind == role or len(found) > 1 else "")
    if options.phone_tiers and not options.tiers and not options.word_tiers:
        return {index: (kind, owner) for index, (kind, owner) in named.items() if kind == "words"} | roles
    return roles


def _guessed_roles(
    path: Path, tiers: list[Tier], named: Roles, spoken: dict[int, list[Interval]], options: Options
) -> Roles:
    def having(*kinds: str) -> Roles:
        return {index: role for index, role in named.items() if role[0] in kinds}

    def typical_length(index: int) -> float:
        return median(item.end - item.start for item in spoken[index])

    for index, (_, owner) in having("phones").items():
        if all(" " in item.label for item in spoken[index]):  # "segments" of talk
            named[index] = ("turns", owner)
    phones = having("phones") or {index: ("phones", owner) for index, (_, owner) in having("vowels").items()}
    roles = phones | having("words", "turns")
    unnamed = {index: ("turns", owner) for index, (_, owner) in having("").items()}
    if not phones and (speakers := {i: role for i, role in unnamed.items() if role[1] in options.channels}):
        return speakers
    roles = roles or unnamed
    finest = next((kind for kind in ("phones", "words") if any(role == kind for role, _ in roles.values())), "turns")
    rivals = [index for index, (role, _) in roles.items() if role == finest]
    owners = {roles[index][1] for index in rivals} - {""}
    prefixed = len(owners) == len(rivals) and (finest != "turns" or owners <= options.channels.keys())
    if (
        not (prefixed or _take_turns([spoken[i] for i in rivals]))
        or roles == unnamed
        and any(typical_length(index) < 0.15 for index in roles)
    ):
        raise TractwiseError(
            f"{path}: cannot tell which tiers hold each speaker's transcript or phones. Choose among "
            f"{_candidates(tiers)} with --tiers, --word-tiers or --phone-tiers.",
            ProblemKind.UNCLEAR_TIERS,
        )
    # Beside finer tiers, a tier of turns counts only if it is one speaker's.
    owners = {roles[index][1] for index in rivals}
    return {i: (kind, owner) for i, (kind, owner) in roles.items() if kind == finest or owner or len(owners) == 1}


def utterances_of(voice: Voice, whole: Utterance) -> list[Utterance]:
    """Cut a recording into a speaker's utterances, using the finest of their tiers."""
    words, turns = voice.tiers.get("words", []), voice.tiers.get("turns", [])
    if phones := voice.tiers.get("phones"):
        return list(split_aligned(with_boundaries(whole, words, phones)))
    if words and not turns and all(len(split_words(word.label)) <= 1 for word in words):
        turns = [
            Interval(piece.start, piece.end or float("inf"), " ".join(piece.text))
            for piece in split_aligned(with_boundaries(whole, words, words))
        ]
    return [
        replace(whole, start=max(turn.start, 0.0), end=None if turn.end == float("inf") else turn.end, text=text)
        for turn in turns or words
        if (text := split_words(turn.label))
    ]


def _shared_time(first: Sequence[Interval], second: Sequence[Interval]) -> Iterator[tuple[float, float]]:
    """The spans that two sorted rows of intervals have in common."""
    i = j = 0
    while i < len(first) and j < len(second):
        start, end = max(first[i].start, second[j].start), min(first[i].end, second[j].end)
        if end > start:
            yield start, end
        i, j = (i + 1, j) if first[i].end < second[j].end else (i, j + 1)


def _take_turns(rows: list[list[Interval]]) -> bool:
    """Speakers overlap now and then. A tier of styles or translations lies over nearly all of another."""
    return all(
        sum(end - start for start, end in _shared_time(one, other)) < 0.9 * sum(item.end - item.start for item in one)
        for one, other in permutations(rows, 2)
    )


def _select(path: Path, tiers: list[Tier], wanted: tuple[str, ...]) -> list[int]:
    names = {name.casefold() for name in wanted}
    positions = names - {tier.name.strip().casefold() for tier in tiers}
    found = [
        index
        for index, tier in enumerate(tiers)
        if not tier.points and (tier.name.strip().casefold() in names or str(index + 1) in positions)
    ]
    if wanted and not found:
        raise TractwiseError(
            f"{path} has no interval tier {listing(wanted)}. Choose among {_candidates(tiers)}.",
            ProblemKind.UNCLEAR_TIERS,
        )
    return found


def _candidates(tiers: list[Tier]) -> str:
    return listing(f"{position} {tier.name!r}" for position, tier in enumerate(tiers, 1) if not tier.points)
