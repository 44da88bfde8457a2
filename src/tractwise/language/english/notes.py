"""The English words with which transcribers describe what they hear, in place of spelling it out."""

import re

_UNCLEAR = re.compile(
    r"\b(unintellig\w*|inaudible|indistinct\w*|unclear|indecipherable|indiscernible|incomprehensible|unknown|unk|oov"
    r"|spn|cut-?off|cross ?-?talk|overlap(ping)?|mumbl\w+|garbled|foreign|redacted|anonymi[sz]ed|hesitation|x{2,}"
    r"|babbl\w+|stutter\w*|stammer\w*|speaking in|speaks in)\b|^rd-|^(name|place)( ?\d+)?$"
)
_EVENT = re.compile(
    r"(laugh|chuckl|giggl|cough|sigh|sneez|sniff|sniffl|snort|yawn|gasp|groan|grunt|breath|inhal|exhal|swallow|gulp"
    r"|hiccup|burp|sob|sobb|scream|whisper|whistl|humm|clap|clapp|cheer|paus|nod|nodd|shrug|shrugg|smil|click|smack"
    r"|beep|bleep|rustl|bark|slam|buzz|chatter|interrupt)(e|s|es|ed|ing)?"
    r"|laughter|applause|noises?|music|silence|static|throat|lipsmack|breathy|interruption|cries|crying|sings|singing"
    r"|(point|look|turn|show|read|walk|reach|pick|open|imitat|mimic|gestur|shak|wav|mak|tak|tap|tapp)(e?s|ing)"
    r"|rings|ringing|knocks|knocking|blank|tsk|ts|sil|sp|lg|ns|br|cg|ls"
)
_CIRCUMSTANCE = re.compile(
    r"long|short|brief|loud|soft|deep|heavy|nervous|\w+ly|both|all|everyone|audience|background|and|while|in|of|the"
    r"|clears?|clearing|lips?|teeth|door|phone|bell|dog|baby|paper|microphone|mic|audio|vocali[sz]ed|plays|playing"
    r"|interview(er|ee)|participant|respondent|speaker|s|sec|seconds?"
)
_DOUBT = re.compile(r"\?|sp\??|ph\.?|phonetic")


def is_unclear(note: str) -> bool:
    """Whether a note stands for speech that is not spelt out, as `inaudible 00:12` and `RD-NAME-2` do."""
    return len(note.split()) <= 4 and bool(_UNCLEAR.search(note.casefold()))


def is_event(note: str) -> bool:
    """Whether a note describes a noise, a pause or a gesture, as `both laugh` does and `I was laughing` does not."""
    words = re.findall(r"[^\W\d_]+", note.casefold())
    events = [bool(_EVENT.fullmatch(word)) for word in words]
    if not any(events):
        return False
    begins_with_verb = events[0] and words[0].endswith(("s", "ing"))  # "laughs at her own joke"
    return begins_with_verb or all(_EVENT.fullmatch(word) or _CIRCUMSTANCE.fullmatch(word) for word in words)


def is_doubt(note: str) -> bool:
    """Whether a note says that the word before it is a guess."""
    return bool(_DOUBT.fullmatch(note.casefold()))
