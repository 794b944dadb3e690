"""Finds the passages of a long message that may tell of an emergency, so that each can be weighed as if sent alone."""

import re
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from aura_agents.comms.emergencies.concepts import Mention, is_in_hindi, may_mention, mentions_in, words_of
from aura_agents.comms.emergencies.features import Evidence, Prose, evidence_in
from aura_agents.comms.emergencies.signs import ALARMING, WORTH_WEIGHING, signs_in

_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
# A sentence ends at its mark or with its line. One that runs on is cut at a space.
_SENTENCE = re.compile(r"\S.{0,250}?(?:[.?!](?=\s)|$)|\S.{0,250}(?=\s)|\S+", re.M)
_SHORT_WORDS = 45
_MOST_SENTENCES = 3
_MOST_PASSAGES = 120
_SURELY_PUBLISHED = 13  # signs
_UNDOING = frozenset(("laugh", "retold"))
_OF_PUBLICATIONS = frozenset(("news", "sport", "sale", "link"))
_FAMILY = frozenset(("kin", "child"))
_SELF_AND_HOME = frozenset(("me", "home"))

# Each of these raises a passage's bar, in log-odds.
_IF_CUT_OUT = 0.5  # it has lost its context, and a long paragraph has many such parts
_IF_IMPERSONAL = 1.0
_IF_LIKE_A_FOOTER = 1.0  # an impersonal plea that is cut out, such as "please call (800) 555 0199"
_PER_SIGN_OF_PUBLICATION = 0.3


class Passage(Struct, frozen=True):
    """`onward` is it and the rest of its paragraph. `bar` is the log-odds to pass, which for a whole message is 0."""

    evidence: Evidence
    onward: str
    bar: float


class _Stretch(Struct, frozen=True, gc=False):
    """A paragraph or a sentence. `told` has the sorts of its signs that are really meant."""

    text: str
    is_short: bool
    mentions: list[Mention]
    concepts: set[str]
    told: set[str]

    @property
    def is_grave(self) -> bool:
        """A bare "please call" is not, since it ends many a mail."""
        return bool(self.told - {"plea"} or (self.told and self.concepts & (ALARMING | _FAMILY)))


def passages_in(prose: Prose) -> Iterator[Passage]:
    """Each short paragraph with something alarming, and the grave sentences of others. A short text has none."""
    if len(prose.text.split(maxsplit=_SHORT_WORDS)) <= _SHORT_WORDS:
        return
    paragraphs, signs = _paragraphs(prose.text)
    # Programmers' talk is trusted as little as a newsletter.
    least = (_SURELY_PUBLISHED if prose.has_code else max(0, min(signs, _SURELY_PUBLISHED))) * _PER_SIGN_OF_PUBLICATION
    spans = islice(((one, span) for one in paragraphs for span in _spans(one)), _MOST_PASSAGES)
    for paragraph, (start, end) in spans:
        if evidence := evidence_in(paragraph.text[start:end]):
            yield Passage(evidence, paragraph.text[start:], least + _bar_of(evidence, is_whole=paragraph.is_short))


def _paragraphs(said: str) -> tuple[list[_Stretch], int]:
    """Those worth reading, and by how much they speak more of news, sport and sales than of their writer.

    A newsletter is long, and full of other people's disasters. Once it shows itself, only word of a relative is read.
    """
    paragraphs, signs = [], 0
    for text in dict.fromkeys(_PARAGRAPH_BREAK.split(said)):
        if signs < _SURELY_PUBLISHED or may_mention(text, _FAMILY):
            paragraphs.append(paragraph := _read(text))
            spoken_of = {(mention.concept, mention.sentence) for mention in paragraph.mentions}
            signs += sum([(concept in _OF_PUBLICATIONS) - (concept == "me") for concept, _ in spoken_of])
    return paragraphs, signs


def _read(text: str) -> _Stretch:
    words = words_of(text)
    # A paragraph in English may have one sentence in Hindi.
    markers = sum([word.is_hindi for word in words])
    has_hindi = markers > 1 or (markers == 1 and is_in_hindi(words))
    mentions = mentions_in(words, is_hindi=has_hindi)
    concepts = {mention.concept for mention in mentions}
    told = {sign.sort for sign in signs_in(mentions, is_hindi=has_hindi) if sign.mood == "told"}
    return _Stretch(text, len(words) <= _SHORT_WORDS, mentions, concepts, told)


def _spans(paragraph: _Stretch) -> Iterator[tuple[int, int]]:
    """Where each of its passages starts and ends."""
    if paragraph.is_short:
        if paragraph.told or not ALARMING.isdisjoint(paragraph.concepts):
            yield 0, len(paragraph.text)
        return
    found = list(_SENTENCE.finditer(paragraph.text)) if paragraph.is_grave else []
    sentences = [_read(match[0]) for match in found]
    for first in (place for place, sentence in enumerate(sentences) if sentence.is_grave):
        for last, closing in enumerate(sentences[first : first + _MOST_SENTENCES], first):
            # A laugh, or word of a film or a dream, must not be cut off.
            beside = sentences[max(first - 1, 0) : first] + sentences[last + 1 : last + 2]
            is_whole = all(_UNDOING.isdisjoint(sentence.concepts) for sentence in beside)
            if is_whole and (closing.told or not WORTH_WEIGHING.isdisjoint(closing.concepts)):
                yield found[first].start(), found[last].end()


def _bar_of(evidence: Evidence, *, is_whole: bool) -> float:
    """A passage is personal if it speaks of a relative or a child, or tells of danger to the writer or a home."""
    concepts, is_danger = (
        {name.removeprefix("concept ") for name in evidence.meaning},
        "told danger" in evidence.meaning,
    )
    bar = 0 if is_whole else _IF_CUT_OUT
    if concepts & _FAMILY or (is_danger and concepts & _SELF_AND_HOME):
        return bar
    return bar + _IF_IMPERSONAL + (0 if is_whole or is_danger else _IF_LIKE_A_FOOTER)
