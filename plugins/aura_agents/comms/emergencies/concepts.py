"""Finds the concepts that a text mentions, by the phrases in english.txt and hindi.txt."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import product
from pathlib import Path

from msgspec import Struct, field

from aura_agents.comms.emergencies.forms import english_stem, hindi_sound
from aura_agents.comms.emergencies.slips import mended
from aura_agents.comms.spelling import standard_words

_MOST_WORDS = 400
_LONGEST_CHUNK = 40
_MOST_KEPT_CHUNKS = 8192
ENDS = frozenset(".?!\n")
_BREAKS = ENDS | {",", ";", ":", "but", "and", "lekin", "aur"}
# These may stand inside a phrase.
_FILLERS = "a an the my his her your our their is are am was has have been just really very all being so hi bhi bahut"
# One of these marks a message as Hindi. None is also an English word.
_HINDI_MARKERS = """hai raha rahe nahi gaya gya gayi gyi gaye gye gai ko ne ka ki ke se mein mujhe mera meri mere karo
    kar jaldi bachao aao aaja madad liya diya hua hui tha thi hu hoon kya koi kuch bahut ghar aag yaar turant uthao
    bulao bhejo lagi laga wala wale aaya aayi hum khoon behosh jao pe ho maine apna nai aur pahucho jaunga jaungi
    aya ayi pada utha karu aapke aapka aapki bhai hogi chal sakta sakti"""
_MARKERS = frozenset(_HINDI_MARKERS.split())


class Word(Struct, frozen=True, gc=False):
    """`participle` stands for both the word's -ed and its -ing form, and is empty if it is neither."""

    text: str
    stem: str
    participle: str
    is_hindi: bool


class Mention(Struct, frozen=True, gc=False):
    """`start` and `end` count words, and `clause` and `sentence` count those that came before."""

    concept: str
    start: int
    end: int
    clause: int
    sentence: int


class _Phrases(Struct):
    """A tree of phrases, with a word to each branch."""

    concepts: tuple[str, ...] = ()
    branches: dict[str, "_Phrases"] = field(default_factory=dict)


def words_of(text: str) -> list[Word]:
    """The first words of a text, with its marks and the ends of its lines."""
    words: list[Word] = []
    for line in text.split("\n"):
        for chunk in line.split():
            words += _read(chunk[:_LONGEST_CHUNK])
            if len(words) >= _MOST_WORDS:
                return words
        if words and words[-1].text not in ENDS:
            words.append(_LINE_END)
    return words[:-1] if words and words[-1] is _LINE_END else words


def mentions_in(words: list[Word], *, is_hindi: bool) -> list[Mention]:
    """At each place the longest phrase counts. A Hindi message has English in it too, and Hindi wins a tie."""
    english, stems = _phrases("english", english_stem), [word.stem for word in words]
    sounds = [hindi_sound(word.text) for word in words] if is_hindi else []
    found = []
    start = clause = sentence = 0
    while start < len(words):
        end, concepts = _longest(english, stems, start) if stems[start] in english.branches else (start, ())
        if end <= start + 1 and (participle := english.branches.get(words[start].participle)):
            end, concepts = start + 1, participle.concepts
        if is_hindi and (hindi := _longest(_phrases("hindi", hindi_sound), sounds, start))[0] >= max(end, start + 1):
            end, concepts = hindi
        for concept in concepts:
            found.append(Mention(concept, start, end, clause, sentence))
        if (text := words[start].text) in _BREAKS:
            clause += 1
            sentence += text in ENDS
        start = end if concepts else start + 1
    return found


def _word(text: str) -> Word:
    stem = english_stem(text)
    participle = f"{stem}~" if stem != text and text.endswith(("ed", "ing")) else ""
    return Word(text, stem, participle, text in _MARKERS or "\u0900" <= text[0] <= "\u097f")


_LINE_END = Word("\n", "\n", "", is_hindi=False)
_SKIPPED = frozenset(form(word) for word in _FILLERS.split() for form in (english_stem, hindi_sound))


@lru_cache(_MOST_KEPT_CHUNKS)
def _read(chunk: str) -> tuple[Word, ...]:
    return tuple(map(_word, _spelled(chunk)))


def _spelled(chunk: str) -> list[str]:
    return [text for word in standard_words(chunk) for text in mended(word)]


def _longest(phrases: _Phrases, forms: list[str], start: int) -> tuple[int, tuple[str, ...]]:
    """Where the longest phrase from `start` ends, and its concepts."""
    best = start, phrases.concepts
    for place in range(start, len(forms)):
        if branch := phrases.branches.get(forms[place]):
            phrases = branch
            if branch.concepts:
                best = place + 1, branch.concepts
        elif place == start or forms[place] not in _SKIPPED:
            break
    return best


@cache
def _phrases(language: str, form: Callable[[str], str]) -> _Phrases:
    @cache
    def forms(word: str) -> list[str]:
        return [word] if word.startswith("<") else [form(text) for text in _spelled(word)]

    root = _Phrases()
    for concept, words in _entries(language):
        node = root
        keys = [key for word in words for key in forms(word)]
        if language == "english" and len(keys) == 1:
            keys = [_word(words[0]).participle or keys[0]]  # "robbed" is not said by "Rob"
        for key in keys:
            node = node.branches.get(key) or node.branches.setdefault(key, _Phrases())
        if concept not in node.concepts and node is not root:
            node.concepts += (concept,)
    return root


def _entries(language: str) -> Iterator[tuple[str, list[str]]]:
    concept = ""
    for line in Path(__file__).with_name(f"{language}.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            concept = line.strip("[]")
        elif line and not line.startswith("#"):
            for entry in line.split(", "):
                for choice in product(*[place.split("|") for place in entry.split()]):
                    yield concept, "_".join(choice).split("_")
