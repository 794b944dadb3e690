"""Labels a message from the trained model, a few fixed phrases, and what is known of its context."""

import math
import re
from datetime import datetime
from typing import Literal

from msgspec import Struct

from aura_agents.comms import deadlines, idioms, notices, senders
from aura_agents.comms.audience import Audience
from aura_agents.comms.corrections import Corrections
from aura_agents.comms.encoder import Opinion, reconsidered
from aura_agents.comms.labels import Label
from aura_agents.comms.model import Model, Odds, shipped
from aura_agents.comms.text import GLANCE_CHARS, footer, own_words
from aura_agents.comms.words import Sentence, spelt, texts_of

# A person is "known" by being answered or by replying, and "acquainted" by a shared group or mail that is not bulk.
_Standing = senders.Origin | Literal["known", "acquainted", "list"]
_Kinds = tuple[float, float, float]  # the odds of spam, a record and a notice
_AUTOMATIC = frozenset(("list", "firm", "machine", "advertiser"))
_IN_A_GROUP = frozenset(("group", "named", "others"))

# All of these are log-odds.
_THRESHOLD = -0.3
_PER_DOUBLING = 0.35  # each further sentence is one more chance of a false alarm
_BY_AUDIENCE: dict[Audience, float] = {
    "named": 1,
    "direct": 0.3,
    "unknown": 0,
    "group": -0.3,
    "copied": -2,
    "others": -9,
}
_BARS = {audience: _THRESHOLD - lead for audience, lead in _BY_AUDIENCE.items()}
_ANSWERED = 0.3
_SPAM_BY_STANDING: dict[_Standing, float] = {
    "known": -5,
    "acquainted": -3,
    "person": 0,
    "list": 1,
    "firm": 1,
    "machine": 1,
    "advertiser": 4,
}
_SPAM_IF_RECORD = -4
_PER_MEANS_OF_SELLING = 0.4
_SURELY_A_RECORD = 1.5
_SURELY_PERSONAL = -3

_SHORTEST_RECORD = 4  # words
_LONGEST_TALK = 3  # sentences
_URGENCY: dict[Label, float] = {"SOCIAL": 0.1, "BROADCAST": 0.1, "TRANSACTIONAL": 0.2, "SPAM": 0.0}
_PRESSING_RECORD = 0.4
_PERSONAL_URGENCY = 0.05
_REPLY_PREFIX = re.compile(r"\s*(?:(?:re|fwd?|aw) ?: *)*", re.I)
_MEANS_OF_SELLING = frozenset(("<sale>", "free", "<money>", "<percent>", "<link>", "<phone>", "<code>"))
_NO_MARKS = notices.Marks()


class Circumstances(Struct, frozen=True, gc=False):
    """What only context shows. `sent` is in the person's zone, and `sender_hash` is what corrections know them by."""

    sent: datetime | None = None
    audience: Audience = "unknown"
    is_bulk: bool = False
    is_answered: bool = False
    sender_hash: str = ""
    corrections: Corrections | None = None
    opinion: Opinion | None = None


class Verdict(Struct, frozen=True, gc=False):
    """The sentences hold the message's words, so a verdict is never stored."""

    label: Label
    urgency: float
    said: str  # the sender's own words, without the subject
    heading: list[Sentence]
    body: list[Sentence]
    requests: list[Sentence]
    body_words: set[str] | None  # if they were needed on the way


_UNKNOWN = Circumstances()


def classify(
    text: str, sender: str = "", subject: str = "", around: Circumstances = _UNKNOWN, model: Model | None = None
) -> Verdict:
    return classify_from(senders.origin(sender), text, subject, around, model or shipped())


def classify_from(origin: senders.Origin, text: str, subject: str, around: Circumstances, model: Model) -> Verdict:
    # What a machine sends is long, and tells what it is at a glance.
    is_from_machine = origin in ("machine", "advertiser") or (around.is_bulk and not around.is_answered)
    whole = own = own_words(text[:GLANCE_CHARS] if is_from_machine else text)
    said = body = model.sentences(whole)
    heading, is_reply = [], False
    if subject:
        title = own_words(subject)
        is_reply = title.lstrip().lower().startswith(("re:", "re :", "aw:"))
        title = _REPLY_PREFIX.sub("", title, count=1)
        heading = model.sentences(title)
        if title and not is_reply:  # a reply's subject is somebody else's words
            whole, said = f"{title}\n{whole}", heading + body
    odds = model.judge(said)

    bar = _BARS[around.audience] - _ANSWERED if around.is_answered else _BARS[around.audience]
    if len(said) > 2:
        bar += _PER_DOUBLING * math.log2(len(said) / 2)
    if around.opinion and not is_from_machine:
        odds.asking = reconsidered(odds.asking, bar, around.opinion, said, spelt)
    requests: list[Sentence] = []
    words = None
    for asking in odds.asking:
        if asking > bar:
            words = texts_of(said)
            requests = _requests(said, words, odds, bar, model)
            break

    if origin == "firm" and (is_reply or around.is_answered) and not around.is_bulk:
        origin = "person"
    # The phrases cost more than the model, so plain talk skips them.
    is_talk = origin == "person" and not (subject or around.is_bulk or odds.has_figure) and len(said) <= _LONGEST_TALK
    if is_talk and odds.spam < _SURELY_PERSONAL and odds.record < _SURELY_PERSONAL and odds.notice < _SURELY_PERSONAL:
        marks = _NO_MARKS
        label: Label = "ACTIONABLE" if requests else "SOCIAL"
    else:
        marks = notices.marks(whole, footer(text), opens_thread=bool(subject) and not is_reply)
        standing = _standing(origin, around, marks, is_mail=bool(subject), is_reply=is_reply)
        label = _label(bool(requests), _adjusted(odds, said, marks, standing), marks, standing)
    if around.corrections:
        label = around.corrections.apply(label, heading + body, around.sender_hash)

    if label == "ACTIONABLE":
        words = words or texts_of(said)
        urgency = deadlines.urgency(whole.lower(), said, words, around.sent)
        if around.audience == "named" or around.is_answered:
            urgency = round(urgency + _PERSONAL_URGENCY, 2)
    elif label == "TRANSACTIONAL" and (marks.code or marks.at_stake or marks.summons):
        urgency = _PRESSING_RECORD
    else:
        urgency = _URGENCY[label]
    return Verdict(label, urgency, own, heading, body, requests, None if heading else words)


def _requests(said: list[Sentence], words: set[str], odds: Odds, bar: float, model: Model) -> list[Sentence]:
    requests = []
    for place, sentence in enumerate(said):
        if odds.asking[place] <= bar or (len(said) > 1 and idioms.is_courtesy(sentence, words)):
            continue
        rest = idioms.apart_from_idioms(sentence, words)
        if rest is None or max(model.judge(model.sentences(rest)).asking, default=bar) > bar:
            requests.append(sentence)
    return requests


def _standing(
    origin: senders.Origin, around: Circumstances, marks: notices.Marks, *, is_mail: bool, is_reply: bool
) -> _Standing:
    is_bulk = marks.bulk or around.is_bulk
    if origin != "person":
        return origin
    # People write through mailing lists too.
    if around.is_answered or (is_reply and (around.audience == "named" or not is_bulk)):
        return "known"
    if is_bulk:
        return "list"
    return "acquainted" if is_mail or around.audience in _IN_A_GROUP else "person"


def _adjusted(odds: Odds, said: list[Sentence], marks: notices.Marks, standing: _Standing) -> _Kinds:
    classes = [word.kind for sentence in said for word in sentence]
    # A bank's alert carries an amount, a link and an advertisement of its own.
    spam = odds.spam + _SPAM_BY_STANDING[standing] + _SPAM_IF_RECORD * (marks.record or marks.receipt)
    if standing != "advertiser":
        # Nothing is sold or stolen without an offer, a figure, a link or a number to call.
        spam += _PER_MEANS_OF_SELLING * len(_MEANS_OF_SELLING.intersection(classes)) or -math.inf
    return (spam, -math.inf, -math.inf) if len(classes) < _SHORTEST_RECORD else (spam, odds.record, odds.notice)


def _label(asks: bool, kinds: _Kinds, marks: notices.Marks, standing: _Standing) -> Label:
    spam, record, notice = kinds
    is_automatic = standing in _AUTOMATIC or marks.automatic or record > _SURELY_A_RECORD
    if marks.code:
        return "TRANSACTIONAL"
    if spam > max(0, record, notice):
        return "SPAM"
    # Whoever sends a receipt, "keep this for your records" and "rate your driver" need no answer.
    if marks.receipt and not (marks.summons or marks.at_stake):
        return "TRANSACTIONAL"
    is_record = marks.record or record > max(0, notice)
    if (is_automatic and marks.money_moved) or (is_record and (is_automatic or spam > 0 or not asks)):
        return "TRANSACTIONAL"
    # "Call us if this was not you" asks nothing, and nor does most of what machines send.
    if (is_automatic and marks.summons) or (asks and (not is_automatic or (marks.at_stake and not marks.bulk))):
        return "ACTIONABLE"
    return "BROADCAST" if is_automatic or marks.announcement or notice > 0 else "SOCIAL"
