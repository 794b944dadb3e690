"""Weighs each message against the person's history, and learns from what they send."""

import re
from datetime import UTC, datetime, timedelta

from msgspec import Struct

import aura
from aura_agents.comms import senders
from aura_agents.comms.encoder import Opinion
from aura_agents.comms.inbox import Reading
from aura_agents.comms.messages import MAIL
from aura_agents.comms.needs import evidence, services
from aura_agents.comms.needs.evidence import Evidence, Surroundings
from aura_agents.comms.needs.history import DAY_S, HOUR_S, MINUTE_S, Conversation, History, Medium, Sender, Turn
from aura_agents.comms.needs.model import Model
from aura_agents.comms.needs.own_names import OwnNames, handles_in
from aura_agents.comms.text import GLANCE_CHARS

# For this long after the person writes in a chat, they are taken to be there, and what arrives teaches nothing.
PRESENT_S = 10 * MINUTE_S

ANSWERED_WITHIN_S: dict[Medium, int] = {"mail": 7 * DAY_S, "group": DAY_S, "direct": DAY_S}
_UNADDRESSED_ANSWER_S = 6 * HOUR_S
_SAME_TURN_S = 30 * MINUTE_S
_MOST_WORDING = 2.0  # in log-odds, either way, so that an adapter which is too sure of itself does not decide alone
_MOST_TURNS = 6
_MOST_SPEAKERS = 8
_MOST_RECIPIENTS = 10  # writing to a crowd says nothing of any of them
_GROUP_MEMORY = 0.995
_OWN_WORDS_CHARS = 1500
_LONG_WORD = re.compile(r"(?<![@\w/.-])[a-z][a-z-]{4,}")
_COMMON_WORDS = frozenset(
    """about actually after again already always another anything because before being better could doesn doing either
    every getting going having looks makes maybe might never other pretty probably really right seems should since
    something still thank thanks their there these thing things think those though thought through trying using where
    which while without works would https""".split()  # noqa: SIM905
)


class Judgement(Struct, gc=False):
    """`sender` is a key of the history. `terms` add up to `log_odds`, and `margin` is its lead over the threshold."""

    medium: Medium
    sender: str
    evidence: Evidence
    terms: dict[str, float]
    log_odds: float
    margin: float
    around: Surroundings


class Answer(Struct):
    """What one of the person's messages answered, the keys of its senders, and whether any had found them away."""

    turns: list[Turn]
    senders: list[str]
    was_awaited: bool


class Judge:
    """Lasts for one call. Give it each message to `weigh`, and then to `note`."""

    def __init__(self, history: History, own_names: OwnNames, ctx: aura.Context) -> None:
        self._history = history
        self._profile = history.profile
        self._own_names = own_names
        self._ctx = ctx
        self._models: dict[Medium, Model] = {}
        self._senders: dict[str, tuple[str, str]] = {}

    def model(self, medium: Medium) -> Model:
        if medium not in self._models:
            self._models[medium] = Model(medium, self._profile.personal(medium))
        return self._models[medium]

    def sender_key(self, reading: Reading) -> str:
        return self._keys_of(reading.signal.sender)[0]

    def weigh(self, reading: Reading, opinion: Opinion | None = None) -> Judgement:
        """`opinion` is the personal adapter's, and is asked only if it could bring the message to the threshold."""
        signal, key = reading.signal, self.sender_key(reading)
        sender, talk = self._history.senders.edit(key, Sender), self._talk(reading.message.app, reading.place)
        around = Surroundings(int(signal.ts.timestamp()), sender, talk, {}, self._profile.activity(signal.ts.hour))
        medium: Medium
        if reading.message.channel:
            self._look_around_group(reading, key, around)
            medium, found = "group", evidence.of_group(reading, around)
        elif notice := _notice(reading, sender):
            medium, found = "service", evidence.of_service(notice, sender)
        elif reading.message.app == MAIL:
            medium, found = "mail", evidence.of_mail(reading, around)
        else:
            medium, found = "direct", evidence.of_direct(reading, around)
        model = self.model(medium)
        terms = model.terms(found)
        log_odds, threshold = sum(terms.values()), model.threshold(around.at)
        is_in_reach = log_odds > threshold - _MOST_WORDING and medium != "service"
        if opinion and is_in_reach and (text := evidence.gist(reading)) and (odds := opinion([text])):
            wording = round(max(-_MOST_WORDING, min(odds[0], _MOST_WORDING)), 2)
            # What goes unanswered may have been done, or answered by phone. So it never counts against a request.
            if not reading.message.is_actionable or wording > 0:
                found[evidence.WORDING] = wording
                terms = model.terms(found)
                log_odds = sum(terms.values())
        return Judgement(medium, key, found, terms, log_odds, log_odds - threshold, around)

    def note(self, reading: Reading, judged: Judgement) -> Turn | None:
        """Adds a message to the history. Its turn, if it has one, is unanswered until the person answers it."""
        medium, at, sender, talk = judged.medium, judged.around.at, judged.around.sender, judged.around.conversation
        sender.heard_at = max(sender.heard_at, at)
        if medium == "service" or at < talk.own_at:  # the one expects no answer, and the other may have had it
            return None
        name, last = self._keys_of(reading.signal.sender)[1], _continued(talk, judged.sender, at)
        is_awaited = medium == "mail" or at - talk.own_at >= PRESENT_S
        turn = Turn(at, judged.sender, name, medium, judged.evidence, is_awaited)
        if is_awaited and self._profile.shows_sent(self._history.key(reading.message.app), at):
            self._count(turn, talk, last.number if last and medium != "mail" else 0, judged.log_odds)
        if medium == "group":
            self._note_in_group(reading, turn, talk)
        talk.turns = [*talk.turns[1 - _MOST_TURNS :], turn]
        talk.first_at, talk.last_at = talk.first_at or at, max(talk.last_at, at)
        return turn

    def note_sent(self, sent: aura.Notification | aura.Email, places: list[str]) -> Answer:
        """Learns from one of the person's own messages, which is in the conversations at `places`."""
        at, app = int(sent.ts.timestamp()), MAIL if isinstance(sent, aura.Email) else sent.app
        self._profile.note_sent(self._history.key(app), sent.ts)
        self._history.has_lesson = True
        recipients: list[str] = []
        if isinstance(sent, aura.Email):
            self._own_names.note_mail(sent)
            recipients = [self._history.key(senders.identity(address)) for address in (*sent.to, *sent.cc)]
        answered: list[Turn] = []
        for place in places:
            talk = self._talk(app, place)
            turns = [turn for turn in talk.turns if 0 <= at - turn.at <= ANSWERED_WITHIN_S[turn.medium]]
            if isinstance(sent, aura.Email):
                turns = [turn for turn in turns if turn.sender in recipients or not recipients]
            elif talk.speakers:
                turns = self._sent_in_group(sent, place, talk, turns)
            self._learn_answers(turns, talk)
            answered += turns
            if at >= talk.own_at:
                talk.own_at, talk.since_own = at, 0
        answerees = list(dict.fromkeys(turn.sender for turn in answered))
        for key in recipients if 0 < len(recipients) <= _MOST_RECIPIENTS else answerees:
            sender = self._history.senders.edit(key, Sender)
            sender.written, sender.written_at = sender.written + 1, max(sender.written_at, at)
        return Answer(answered, answerees, any(turn.is_awaited for turn in answered))

    def _count(self, turn: Turn, talk: Conversation, number: int, log_odds: float) -> None:
        """Counts a message as unanswered. One that continues a turn has its `number`, and else 0."""
        turn.number = number or self._history.senders.edit(turn.sender, Sender).add_turn()
        if not number and turn.medium == "group":
            talk.heard, talk.answered = talk.heard * _GROUP_MEMORY + 1, talk.answered * _GROUP_MEMORY
        self.model(turn.medium).learn_silence(turn.evidence, log_odds)

    def _learn_answers(self, turns: list[Turn], talk: Conversation) -> None:
        for turn in turns:
            talk.turns.remove(turn)
            if not turn.is_awaited:
                continue
            model = self.model(turn.medium)
            if not turn.number:  # it came before any of the person's own had been seen
                self._count(turn, talk, 0, sum(model.terms(turn.evidence).values()))
            self._history.senders.edit(turn.sender, Sender).mark_answered(turn.number)
            model.learn_answer(turn.evidence)
            talk.answered += turn.medium == "group"

    def _look_around_group(self, reading: Reading, key: str, around: Surroundings) -> None:
        talk, at, name = around.conversation, around.at, self._keys_of(reading.signal.sender)[1]
        if last := _continued(talk, key, at):
            around.turn = last.evidence
        around.is_being_answered = abs(at - talk.called.get(name, 0)) < _SAME_TURN_S
        if 0 <= at - talk.own_at < DAY_S:
            around.is_partner = name in talk.partners
            if own_words := self._ctx.private(self._words_key(reading.message.app, reading.place)):
                around.shared_words = len(_long_words(reading.said).intersection(own_words.split()))

    def _note_in_group(self, reading: Reading, turn: Turn, talk: Conversation) -> None:
        self._own_names.note_speaker(turn.name)
        if "@" in reading.said:
            if turn.at - talk.own_at < DAY_S and (turn.name in talk.partners or not talk.since_own):
                self._own_names.note_response(reading.said, talk.speakers)
            called = talk.called | dict.fromkeys(map(self._history.key, handles_in(reading.said)), turn.at)
            talk.called = dict(sorted(called.items(), key=lambda item: item[1])[-_MOST_SPEAKERS:])
        if turn.name not in talk.speakers:
            talk.speakers = [*talk.speakers[1 - _MOST_SPEAKERS :], turn.name]
        talk.turns = [earlier for earlier in talk.turns if earlier.sender != turn.sender]
        talk.since_own += 1
        talk.messages += 1

    def _sent_in_group(self, sent: aura.Notification, place: str, talk: Conversation, turns: list[Turn]) -> list[Turn]:
        """The turns that it answers: of those whom it calls on, or else the one just before it."""
        at, called = int(sent.ts.timestamp()), list(map(self._history.key, handles_in(sent.text)))
        if called:
            turns = [turn for turn in turns if turn.name in called]
        else:
            turns = [turn for turn in turns[-1:] if talk.since_own and at - turn.at < _UNADDRESSED_ANSWER_S]
        goes_on = 0 <= at - talk.own_at < _SAME_TURN_S
        partners = [*(talk.partners if goes_on else ()), *called, *(turn.name for turn in turns)]
        talk.partners = list(dict.fromkeys(partners))[-_MOST_SPEAKERS:]
        key = self._words_key(sent.app, place)
        words = " ".join([*sorted(_long_words(sent.text)), (self._ctx.private(key) or "") if goes_on else ""])
        until = datetime.fromtimestamp(at, UTC) + timedelta(days=1)
        if self._ctx.now <= until:
            self._ctx.keep_private(key, words[:_OWN_WORDS_CHARS], until)
        return turns

    def _talk(self, app: str, place: str) -> Conversation:
        return self._history.conversations.edit(self._history.key(f"{app}\n{place}"), Conversation)

    def _words_key(self, app: str, place: str) -> str:
        return "words/" + self._history.key(f"{app}\n{place}")

    def _keys_of(self, sender: str) -> tuple[str, str]:
        """Of the sender, and of their first name."""
        if sender not in self._senders:
            key = self._history.key
            self._senders[sender] = key(senders.identity(sender)), key(senders.first_name(sender))
        return self._senders[sender]


def _notice(reading: Reading, sender: Sender) -> services.Notice | None:
    if sender.written and not reading.is_automatic:
        return None
    return services.recognise(reading.signal.sender, reading.subject, reading.said, reading.signal.ts.date())


def _continued(talk: Conversation, sender: str, at: int) -> Turn | None:
    """The conversation's last message, if it was this sender's and is recent."""
    last = talk.turns[-1] if talk.turns else None
    is_last = last is not None and last.sender == sender and last.at >= talk.last_at and last.at >= talk.own_at
    return last if last and is_last and at - last.at < _SAME_TURN_S else None


def _long_words(text: str) -> set[str]:
    return set(_LONG_WORD.findall(text[:GLANCE_CHARS].lower())) - _COMMON_WORDS
