"""What can be told from a phone's label, in ARPAbet, TIMIT's symbols, IPA or SAMPA."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from tractwise.corpus.records import is_silence


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in text.split())


_VOWELS = _pairs(
    "AA=ɑ AE=æ AH=ʌ AO=ɔ AW=aʊ AY=aɪ EH=ɛ ER=ɝ EY=eɪ IH=ɪ IY=i OW=oʊ OY=ɔɪ UH=ʊ UW=u AX=ə AXR=ɚ AX-H=ə̥ IX=ɨ UX=ʉ"
)
_CONSONANTS = _pairs(
    "B=b CH=tʃ D=d DH=ð F=f G=ɡ HH=h JH=dʒ K=k L=l M=m N=n NG=ŋ P=p R=ɹ S=s SH=ʃ T=t TH=θ V=v W=w Y=j Z=z ZH=ʒ "
    "DX=ɾ NX=ɾ̃ EL=l̩ EM=m̩ EN=n̩ ENG=ŋ̍ HV=ɦ Q=ʔ"
)
_SAMPA_VOWELS = _pairs("A=ɑ E=ɛ I=ɪ O=ɔ U=ʊ V=ʌ Y=ʏ Q=ɒ M=ɯ {=æ }=ʉ @=ə &=ɶ 1=ɨ 2=ø 3=ɜ 6=ɐ 7=ɤ 8=ɵ 9=œ")
_PRAAT_VOWELS = _pairs(
    r"\as=ɑ \ae=æ \ef=ɛ \ic=ɪ \ct=ɔ \hs=ʊ \vt=ʌ \sw=ə \er=ɜ \ab=ɒ \o/=ø \oe=œ \i-=ɨ \u-=ʉ \mt=ɯ \at=ɐ \yc=ʏ "
    r"\rh=ɤ \sr=ɚ \o-=ɵ \e-=ɘ \kb=ɞ \Oe=ɶ \:f=ː"
)
_IPA_VOWELS = "iyɨʉɯuɪʏʊeøɘɵɤoəɚɛœɜɝɞʌɔæɐaɶɑɒᵻᵿɩɷɿʅ"

# Lee & Hon (1989): the 39 classes in which TIMIT results are scored. The glottal stop is left out.
TIMIT_39 = _pairs(
    "ao=aa ax=ah ax-h=ah axr=er hv=hh ix=ih el=l em=m en=n nx=n eng=ng zh=sh ux=uw q= "
    "pcl=sil tcl=sil kcl=sil bcl=sil dcl=sil gcl=sil h#=sil pau=sil epi=sil"
)


def fold_timit(phone: str) -> str:
    """The class of a TIMIT phone among the usual 39: `sil` for closures, and empty for `q`."""
    return TIMIT_39.get(phone, phone)


@cache
def strip_stress(phone: str) -> str:
    """`AH0` as `AH` and `ˈa` as `a`. Other digits, such as tones and SAMPA vowels, stay."""
    if phone[-1:] in ("0", "1", "2") and phone[:-1].upper() in _VOWELS:
        return phone[:-1]
    return phone.lstrip("ˈˌ") or phone


def stress(phone: str) -> int | None:
    """1 for primary stress, 2 for secondary, 0 for none, and None if the label does not say."""
    if strip_stress(phone) == phone:
        return None
    return {"ˈ": 1, "ˌ": 2}.get(phone[0]) or int(phone[-1])


def is_vowel(phone: str) -> bool:
    """Whether a label is a vowel. `V`, `Y` and `Q` are read as ARPAbet and `y` as IPA; see `vowels_among`."""
    letters = unicodedata.normalize("NFD", to_ipa(phone))
    glide = letters.count("\u032f") == sum(letter in _IPA_VOWELS for letter in letters)
    return bool(letters) and letters[0] in _IPA_VOWELS and not glide and letters not in ("epi", "unk", "oov")


@cache
def to_ipa(phone: str) -> str:
    """An ARPAbet phone, or a vowel in SAMPA or Praat's trigraphs, in IPA without stress. Other labels stay."""
    base = re.sub(r"\\..", lambda trigraph: _PRAAT_VOWELS.get(trigraph[0], trigraph[0]), strip_stress(phone))
    if phone.upper() in ("AH0", "ER0"):
        return "ə" if base.upper() == "AH" else "ɚ"
    return _VOWELS.get(base.upper()) or _CONSONANTS.get(base.upper() if len(base) > 1 else base) or _from_sampa(base)


def _from_sampa(phone: str) -> str:
    if not re.fullmatch(r"[aeiouyAEIOUVYQ{}@&1236789][aeiouyAEIOUVYQ{}@69]{0,2}[:~]{0,2}", phone):
        return phone
    return "".join((_SAMPA_VOWELS | {":": "ː", "~": "\u0303"}).get(letter, letter) for letter in phone)


def is_arpabet(labels: Iterable[str]) -> bool:
    """Whether an inventory is ARPAbet or TIMIT's, in either case, give or take a few labels."""
    bases = {strip_stress(label).upper() for label in set(labels) if not is_silence(fold_timit(label))}
    return bool(bases & _VOWELS.keys()) and len(bases & (_VOWELS | _CONSONANTS).keys()) >= 0.9 * len(bases)


def vowels_among(labels: Iterable[str]) -> dict[str, str]:
    """The vowels of an inventory, each with its IPA. The whole inventory settles what `y`, `V`, `Y` and `Q` are."""
    inventory = set(labels)
    bases = {strip_stress(label) for label in inventory}
    arpabet = len({base.upper() for base in bases} & _VOWELS.keys()) > len(bases & set(_IPA_VOWELS + "EIOU{@"))
    vowels = {label: to_ipa(label) for label in inventory if is_vowel(label)}
    if arpabet:  # some files may be in IPA all the same
        plain = _VOWELS.keys() | set("AEIOU")
        return {v: ipa for v, ipa in vowels.items() if not v.isascii() or strip_stress(v).upper() in plain}
    sampa = bases & set("aeiou{@") and bases & set("EIOU{@")
    return vowels | {label: _SAMPA_VOWELS[label] for label in inventory & set("VYQ") if sampa}


@dataclass(frozen=True)
class Phone:
    """One of the user's labels, as its phone set reads it."""

    label: str
    base: str  # the label without its stress mark
    ipa: str
    stress: int | None
    is_vowel: bool


class PhoneSet:
    """The labels of a corpus or a model. Their alphabet is settled once, from all of them together."""

    def __init__(self, labels: Iterable[str]) -> None:
        inventory = set(labels)
        self.vowels = vowels_among(inventory)
        self.is_arpabet = is_arpabet(inventory)
        self._phones = {
            label: Phone(
                label, strip_stress(label), self.vowels.get(label) or to_ipa(label), stress(label), label in self.vowels
            )
            for label in inventory
        }

    def __getitem__(self, label: str) -> Phone:
        return self._phones[label]
