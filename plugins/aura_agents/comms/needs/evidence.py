"""What speaks for or against a message needing the person: each as a number for the model, and in plain words."""

import math
import re
from collections.abc import Callable

from msgspec import Struct

from aura_agents.comms import deadlines
from aura_agents.comms.inbox import Reading
from aura_agents.comms.needs.bait import is_bait
from aura_agents.comms.needs.history import DAY_S, HOUR_S, RECORD_LENGTH, Conversation, Medium, Sender
from aura_agents.comms.text import GLANCE_CHARS

Evidence = dict[str, float]

BIAS = "bias"
WORDING = "wording"  # the log-odds that the person's own adapter adds

_QUESTION = re.compile(r"\?(?:(?<=[^\s?]\?)|(?<=[^\s?] \?))\?*(?![\w=])")  # `re` finds an opening mark quickly
_COURTESY = re.compile(
    r"\W*(?:@\w+\W+)*(?:(?:ok(?:ay)?|oh|ah|cool|great|awesome|perfect|nice|got it|many)\W+)*"
    r"(?:thanks?|thx|ty|ok(?:ay)?|great|cool|done|will do|noted|sounds good|got it|agreed"
    r"|that(?:'s| is| would be) (?:great|fine|perfect)|good (?:morning|night)|lol|haha\w*)\b",
    re.I,
)
_COURTESY_WORDS = 8
_SHORT_MAIL_WORDS = 60
_FAR_BEHIND = 150  # messages since the person's last
_MOST_TAPS = 3
_GIST_CHARS = 300
SMALL_GROUP = 6
_KNOWN_GROUP = 20  # messages; until then any group looks small
_MOST_WRITTEN = 20
# The usual share of turns that are answered, and how many turns of a record it counts for.
_USUAL: dict[Medium, tuple[float, int]] = {"mail": (0.1, 3), "group": (0.03, 5), "direct": (0.5, 4)}
_USUAL_IN_A_GROUP = (0.02, 30)


class Surroundings(Struct, gc=False):
    """A message's surroundings as it arrives. `turn` is the evidence of the sender's message that it continues."""

    at: int
    sender: Sender
    conversation: Conversation
    turn: Evidence
    activity: float
    is_partner: bool = False
    is_being_answered: bool = False
    shared_words: int = 0


def has_question(said: str) -> bool:
    return "?" in said and _QUESTION.search(said) is not None


def is_courtesy(reading: Reading) -> bool:
    """Thanks, a greeting or an "ok", with nothing asked."""
    said = reading.said
    return len(said) < GLANCE_CHARS and len(said.split()) <= _COURTESY_WORDS and _is_closing(reading)


def gist(reading: Reading) -> str:
    """What a personal adapter reads of a message: its subject and first lines."""
    lines = (" ".join(part[:GLANCE_CHARS].split()) for part in (reading.subject, reading.said))
    return "\n".join(filter(None, lines))[:_GIST_CHARS]


def of_mail(reading: Reading, around: Surroundings) -> Evidence:
    said, talk, address = reading.said, around.conversation, reading.address
    subject = reading.subject.lstrip()[:4].lower()
    return _present(
        _of_any(reading, around, "mail")
        | {
            "only_recipient": address.is_alone,
            "addressed": address.is_addressed and not address.is_alone,
            "copied": address.is_copied,
            "crowd": min(math.log(max(address.count, 1)), 4) / 2,
            "named": reading.is_named,
            "own_thread": 0 <= around.at - talk.own_at < 14 * DAY_S,
            "reply": subject.startswith("re:"),
            "forward": subject.startswith(("fw:", "fwd:")),
            "closing": _is_closing(reading),
            "long": math.log(max(len(said.split()) / _SHORT_MAIL_WORDS, 1)),
            "link": "http" in said or "www." in said,
            "usual_hour": math.log(around.activity),
            "written_to": _written_to(around.sender),
        }
    )


def of_direct(reading: Reading, around: Surroundings) -> Evidence:
    return _present(_of_any(reading, around, "direct") | {"written_to": _written_to(around.sender)})


def of_group(reading: Reading, around: Surroundings) -> Evidence:
    """A message that names the person is judged by that. Any other, by how close they are to the talk."""
    evidence, talk, turn = _of_any(reading, around, "group"), around.conversation, around.turn
    is_small = len(talk.speakers) <= SMALL_GROUP and around.at - talk.first_at > DAY_S and talk.messages >= _KNOWN_GROUP
    asks_few = is_small and reading.message.is_actionable
    if reading.is_named:
        how = {"called": True} if reading.is_called else {"named": True, "small_group": asks_few}
        return _present(evidence | how | {"sender_record": 0})
    is_for_others = reading.audience == "others" or "for_others" in turn
    opens = around.at - talk.last_at > HOUR_S / 2
    if talk.own_at:
        evidence["close_behind"] = max(0, 1 - math.log1p(talk.since_own) / math.log(_FAR_BEHIND)) * 2
        evidence["wrote_lately"] = math.exp(-abs(around.at - talk.own_at) / (4 * HOUR_S))
    evidence |= {
        "group_record": _lift(talk.answered, talk.heard, *_USUAL_IN_A_GROUP),
        "follows_mention": not turn.keys().isdisjoint(("called", "named", "follows_mention")),
        "follows_question": "question" in turn or "follows_question" in turn,
        "opening_question": opens and evidence["question"],
        "for_others": is_for_others,
        "being_answered": around.is_being_answered,
        "partner": around.is_partner,
        "shared_words": math.log1p(around.shared_words),
        "usual_hour": math.log(around.activity),
        "small_group": asks_few and not is_for_others,
    }
    return _present(evidence)


def of_service(notice: str, sender: Sender) -> Evidence:
    return _present({BIAS: 1, notice: 1, "taps": _taps(sender)})


def phrase(name: str, amount: float, reading: Reading, around: Surroundings) -> str:
    words = PHRASES[name]
    return words if isinstance(words, str) else words(amount, reading, around)


def _of_any(reading: Reading, around: Surroundings, medium: Medium) -> Evidence:
    message, sender, asks = reading.message, around.sender, has_question(reading.said)
    return {
        BIAS: 1,
        "request": message.is_actionable,
        "question": asks,
        "deadline": message.is_actionable and message.urgency >= deadlines.TODAY,
        "automatic": reading.is_automatic,
        "bait": (message.is_actionable or asks) and not sender.written and is_bait(reading.subject, reading.said),
        "sender_record": _lift(sender.answers.bit_count(), min(sender.turns, RECORD_LENGTH), *_USUAL[medium]),
        "taps": _taps(sender),
    }


def _is_closing(reading: Reading) -> bool:
    """Whether it opens with a courtesy and asks nothing."""
    return not reading.message.is_actionable and "?" not in reading.said and _COURTESY.match(reading.said) is not None


def _present(evidence: Evidence) -> Evidence:
    return {name: 1 if amount == 1 else round(amount, 2) for name, amount in evidence.items() if abs(amount) >= 0.01}


def _lift(answered: float, turns: float, usual: float, weight: int) -> float:
    """How far a record is above the usual share, in log-odds. It is 0 where there is none."""
    share = (answered + usual * weight) / (turns + weight)
    return math.log(share / (1 - share) * (1 - usual) / usual)


def _written_to(sender: Sender) -> float:
    return math.log1p(min(sender.written, _MOST_WRITTEN)) / 2


def _taps(sender: Sender) -> int:
    return max(-_MOST_TAPS, min(sender.taps, _MOST_TAPS))


def _record(_: float, reading: Reading, around: Surroundings) -> str:
    answered, turns = around.sender.answers.bit_count(), min(around.sender.turns, RECORD_LENGTH)
    if turns == 1:
        return f"you {'answered' if answered else 'did not answer'} their last one"
    return f"you answered {answered or 'none'} of their last {turns}"


def _group_record(_: float, reading: Reading, around: Surroundings) -> str:
    talk = around.conversation
    if talk.answered < 1:
        return "you seldom answer in this group"
    return f"you answer about 1 in {max(1, round(talk.heard / talk.answered))} in this group"


def _close_behind(_: float, reading: Reading, around: Surroundings) -> str:
    count = around.conversation.since_own
    return f"you wrote {count + 1} messages before it" if count else "it is the first message since yours"


def _wrote_lately(_: float, reading: Reading, around: Surroundings) -> str:
    minutes = max(1, abs(around.at - around.conversation.own_at) // 60)
    return f"you wrote here {f'{minutes} min' if minutes < 120 else f'{minutes // 60} h'} before"


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


# What each says of messages in general, for the list of lessons.
TOPICS = {
    "request": "a request",
    "question": "a question",
    "deadline": "a near deadline",
    "automatic": "a message that looks automatic",
    "only_recipient": "being the only recipient",
    "addressed": "being addressed",
    "copied": "being only copied",
    "crowd": "many recipients",
    "named": "your name",
    "called": "being called on",
    "own_thread": "a thread that you wrote in",
    "reply": "a reply",
    "forward": "a forward",
    "closing": "thanks or agreement",
    "long": "length",
    "link": "a link",
    "sender_record": "how often you answer the sender",
    "written_to": "having written to the sender",
    "opening_question": "a new question to the group",
    "for_others": "someone else being called on",
    "partner": "someone you were talking to",
    "close_behind": "closely following your message",
    WORDING: "what your personal adapter makes of it",
}

PHRASES: dict[str, str | Callable[[float, Reading, Surroundings], str]] = {
    "request": "it makes a request",
    "question": "it asks a question",
    "deadline": "it wants an answer soon",
    "automatic": "it looks like a notice or a mass mailing",
    "bait": "it reads like a promotion or a scam",
    "sender_record": _record,
    "taps": lambda amount, *_: f"you {'liked' if amount > 0 else 'dismissed'} earlier cards about this sender",
    "written_to": lambda _, reading, around: f"you have written to them {_times(around.sender.written)}",
    "usual_hour": lambda amount, *_: f"you {'often' if amount > 0 else 'seldom'} write at this hour",
    WORDING: lambda amount, *_: f"it reads like the messages that you {'answer' if amount > 0 else 'leave'}",
    "only_recipient": "it is to you alone",
    "addressed": "you are among its recipients",
    "copied": "you are only copied",
    "crowd": lambda _, reading, around: f"it went to {reading.address.count} people",
    "named": "it names you",
    "called": "it calls on you by name",
    "own_thread": "you wrote in this thread",
    "reply": "it is a reply",
    "forward": "it is a forward",
    "closing": "it thanks or agrees, and asks nothing",
    "long": "it is long",
    "link": "it has a link",
    "group_record": _group_record,
    "close_behind": _close_behind,
    "wrote_lately": _wrote_lately,
    "follows_mention": "its sender has just named you",
    "follows_question": "its sender has just asked a question",
    "opening_question": "it opens a new topic",
    "for_others": "it is for someone else",
    "being_answered": "someone else is talking to its sender",
    "partner": "you were talking to its sender",
    "shared_words": "it takes up words of your last messages",
    "small_group": "it asks a small group",
    "plans_changed": "it tells of a cancelled or changed booking",
    "payment_failed": "it tells of a failed payment",
    "due_today": "it tells of something due today",
}
