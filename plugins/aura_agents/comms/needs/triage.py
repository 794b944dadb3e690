"""Decides what comes of each message: a card now or soon, a line in the morning brief, or nothing."""

from datetime import datetime, timedelta

import aura
from aura_agents.comms import brief, deadlines, emergencies, encoder, quotes, senders
from aura_agents.comms.inbox import Inbox, Reading
from aura_agents.comms.messages import MAIL, Message
from aura_agents.comms.needs import cards, evidence, lessons
from aura_agents.comms.needs.history import History, Medium
from aura_agents.comms.needs.judge import ANSWERED_WITHIN_S, PRESENT_S, Judge, Judgement
from aura_agents.comms.needs.model import chance, value_of
from aura_agents.comms.needs.own_names import OwnNames
from aura_agents.comms.needs.queue import Need, Queue

_HOUR = timedelta(hours=1)
_LIFE: dict[Medium, timedelta] = {"mail": 2 * _HOUR, "direct": 3 * _HOUR, "group": _HOUR / 2, "service": 8 * _HOUR}
_LIFE_IF_NAMED = _HOUR
_SAME_EMERGENCY = timedelta(minutes=15)  # what follows a card so closely adds to it, and need not ring again
_LIFE_OF_EMERGENCY = 3 * _HOUR
_EMERGENCY_VALUE = 0.97
_MOST_TOLD_OF_EMERGENCY = 20  # recipients; a mail to more is an announcement
_VAGUE_EMERGENCIES = ("it tells of an emergency", "it begs for help")
_PLEA_FOR_A_CALL = "it begs for a call"
_WRITING_S = 120
_NIGHT_HOURS = frozenset((23, *range(7)))
_DAY_HOURS = range(7, 18)
_UP_FOR_S = 30 * 60
_UP_ACTIVITY = 0.6
_KNOWN_HOURS = 20  # messages sent
_MOST_IDS = 10
_MOST_READ_FOR_RULES = 64  # by the encoder in one call, so that a burst does not stall

# These are in log-odds, from the threshold.
_FOR_THE_BRIEF = -0.5
_NEWS_OVERNIGHT = -0.25
_NEWS_BY_DAY = 1.5  # a brief costs a token, and the day's mail has had its chance
_IF_NOTHING_IS_ASKED = 1.5
_COUNTS = 0.1


class Triage:
    """Lasts for one call to `observe`."""

    def __init__(self, ctx: aura.Context) -> None:
        self._ctx = ctx
        self._history = History(ctx)
        own_names = OwnNames(ctx.settings["names"], self._history)
        self.inbox = Inbox(own_names.for_message, ctx)
        self._judge = Judge(self._history, own_names, ctx)
        self._queue = Queue(ctx)
        self._on_emergencies = encoder.Asker(encoder.EMERGENCIES, ctx)
        self._on_wording = encoder.Asker(None, ctx)
        self._for_brief: list[brief.Item] = []
        self._senders_met: set[str] = set()
        self._read_for_rules = 0
        lessons.count_cards(self._queue, self._history)
        lessons.read_taps_hourly(self._queue, self._history, ctx)

    def take(self, signal: aura.Notification | aura.Sms | aura.Email) -> tuple[Message, Judgement]:
        reading, ctx = self.inbox.read(signal), self._ctx
        message = reading.message
        is_recent = -_HOUR <= ctx.now - message.ts <= quotes.KEPT_FOR
        if is_recent and (sender := self._judge.sender_key(reading)) not in self._senders_met:
            self._senders_met.add(sender)
            lessons.read_taps(self._queue, self._history, ctx, sender)
        judged = self._judge.weigh(reading, self._on_wording if is_recent else None)  # an import must not stall
        is_open = not reading.address.is_own and not self.inbox.replies.wrote_after(message.conversation, message.ts)
        if is_recent and is_open and not (isinstance(signal, aura.Email) and signal.seen):
            self._consider(reading, judged)
        self._judge.note(reading, judged)
        return message, judged

    def take_sent(self, sent: aura.Notification | aura.Email) -> None:
        """Withdraws the cards of the conversations that the person has written in, and learns from it."""
        conversations, queue = self.inbox.note_outgoing(sent), self._queue
        answer = self._judge.note_sent(sent, list(conversations))
        was_told = False
        for conversation in conversations.values():
            if (waiting := queue.waiting_in(conversation)) and waiting.ts <= sent.ts:
                queue.drop(waiting)
            shown = [need for need in queue.shown_in(conversation) if need.ts <= sent.ts]
            for need in shown:
                if not need.is_over:
                    queue.end(need)
            latest = {need.sender: need for need in shown if need.sender in answer.senders}
            for need in latest.values():
                is_in_time = (sent.ts - need.ts).total_seconds() <= ANSWERED_WITHIN_S.get(need.medium, 0)
                if is_in_time and not need.was_answered:
                    need.was_answered = was_told = queue.has_changed = True
                    self._history.profile.scorecard.answered += 1
        self._history.profile.scorecard.missed += answer.was_awaited and not was_told

    def save(self) -> None:
        self._history.save()
        self._queue.save()
        brief.publish(self._for_brief, self.inbox.replies, self._ctx)

    def _consider(self, reading: Reading, judged: Judgement) -> None:
        message, own_s = reading.message, judged.around.at - judged.around.conversation.own_at
        if self._take_emergency(reading, judged, own_s):
            return
        margin, asks = judged.margin, message.is_actionable or "question" in judged.evidence
        if judged.medium == "direct" and not asks:
            margin -= _IF_NOTHING_IS_ASKED
        is_wanted = self._is_wanted(reading, judged) if self._ctx.has_subjects else None
        if is_wanted:
            margin = max(margin, 0)
        if margin < (_FOR_THE_BRIEF if message.app == MAIL and message.is_actionable else 0):
            return
        if evidence.is_courtesy(reading) or self._is_muted(reading):
            return
        can_wait = not _is_pressing(reading, judged)
        is_for_morning = can_wait and self._is_night(reading.signal.ts)
        awaits_answer = message.app == MAIL and (asks or judged.medium == "service")
        if awaits_answer or (is_for_morning and (is_wanted or not message.channel or reading.is_called)):
            is_news = margin >= (_NEWS_BY_DAY if reading.signal.ts.hour in _DAY_HOURS else _NEWS_OVERNIGHT)
            is_news &= is_wanted is not False
            item = brief.item_of(message, reading.signal.id, value_of(margin), self._quote(reading), is_news=is_news)
            self._for_brief.append(item)
        if margin < 0 or is_for_morning or own_s < _WRITING_S:
            return
        due = message.ts
        if judged.medium in ("group", "direct") and own_s < PRESENT_S:
            # They may still be reading. If they have gone, only what is asked of them is worth calling them back for.
            if not is_wanted and (not asks or (message.channel and not reading.is_called)):
                return
            due += timedelta(seconds=PRESENT_S - own_s)
        life = _LIFE_IF_NAMED if message.channel and reading.is_named else _LIFE[judged.medium]
        if self._ctx.now < due + life:
            need = self._need(reading, judged, value_of(margin), due, life)
            need.bedtime = self._bedtime(reading.signal.ts, need.expires) if can_wait else None
            need.is_wanted = is_wanted
            self._enter(need, is_named=reading.is_named)
            # A group has one card at a time anyway, and what a rule settles must not raise the bar for the rest.
            if not need.group and is_wanted is None:
                self._judge.model(judged.medium).note_proposal(judged.around.at)

    def _is_wanted(self, reading: Reading, judged: Judgement) -> bool | None:
        """What the person's rules say of it. No rule lets in a promotion or a scam.

        A match by meaning is sometimes wrong, so the flood of a group's talk and of machines' mail goes by its words.
        """
        message = reading.message
        is_personal = reading.is_from_person and not message.channel
        by_meaning = (is_personal or judged.margin >= 0) and self._read_for_rules < _MOST_READ_FOR_RULES
        self._read_for_rules += by_meaning
        quote = quotes.quote_of(reading.signal.sender, reading.subject, reading.said)
        is_wanted = cards.is_wanted(quote, message, self._ctx, by_meaning=by_meaning)
        return None if is_wanted and (message.intent == "SPAM" or "bait" in judged.evidence) else is_wanted

    def _take_emergency(self, reading: Reading, judged: Judgement, own_s: int) -> bool:
        """Whether it is one, which is then dealt with."""
        message, queue = reading.message, self._queue
        is_personal = reading.is_from_person and reading.address.count <= _MOST_TOLD_OF_EMERGENCY
        if not is_personal or self._ctx.now - message.ts >= _LIFE_OF_EMERGENCY:
            return False
        if (found := emergencies.locate(reading.signal.text, reading.subject, self._on_emergencies)) is None:
            return False
        emergency, passage = found
        if _is_false_alarm(emergency.phrase, reading, judged):
            return False
        waiting, shown = queue.waiting_in(message.conversation), queue.shown_in(message.conversation)
        recent = (need for need in shown if need.emergency and message.ts - need.due < _SAME_EMERGENCY)
        if any(map(self._is_unheeded, recent)):
            return True
        due = message.ts + timedelta(seconds=max(0, _WRITING_S - own_s))
        need = self._need(reading, judged, _EMERGENCY_VALUE, due, _LIFE_OF_EMERGENCY)
        need.emergency, need.reasons, need.in_favour = emergency.phrase, {"emergency": emergency.phrase}, 1
        # The card must show the emergency, and neither the small talk before it nor a question after it.
        need.quote = self._keep(reading, passage or reading.said, from_start=True)
        if waiting and waiting.emergency:
            self._join(waiting, need)
            return True
        for earlier in shown:
            if earlier.is_open(self._ctx.now):
                queue.end(earlier)
        self._replace(waiting, need)
        return True

    def _is_unheeded(self, need: Need) -> bool:
        """Whether its card is still up, neither answered nor tapped."""
        return need.is_open(self._ctx.now) and not ((fate := self._ctx.fate(need.id)) and fate.taps)

    def _enter(self, need: Need, *, is_named: bool) -> None:
        """Queues it, so that its conversation has one card at a time."""
        for shown in self._queue.shown_in(need.conversation):
            if shown.is_open(self._ctx.now):
                if not (need.group and is_named and need.sender != shown.sender):
                    return
                need.due, need.expires = shown.expires, shown.expires + (need.expires - need.due)
        waiting = self._queue.waiting_in(need.conversation)
        if waiting and waiting.rank > need.rank:
            self._join(waiting, need)
        else:
            self._replace(waiting, need)

    def _join(self, waiting: Need, lesser: Need) -> None:
        waiting.signal_ids = [*waiting.signal_ids, *lesser.signal_ids][:_MOST_IDS]
        waiting.is_offered = waiting.is_in_digest  # so that a held candidate is brought up to date
        self._queue.has_changed = True

    def _replace(self, waiting: Need | None, need: Need) -> None:
        if waiting:
            need.signal_ids = [*need.signal_ids, *waiting.signal_ids][:_MOST_IDS]
            self._queue.drop(waiting)
        self._queue.add(need)

    def _need(self, reading: Reading, judged: Judgement, value: float, due: datetime, life: timedelta) -> Need:
        message, signal = reading.message, reading.signal
        counted = [name for name, term in judged.terms.items() if name != evidence.BIAS and abs(term) >= _COUNTS]
        counted.sort(key=lambda name: -judged.terms[name])
        return Need(
            id=self._queue.new_id(message.ts),
            ts=message.ts,
            due=due if due > message.ts else min(due, self._ctx.now),  # the sender's clock may be ahead
            expires=due + life,
            conversation=message.conversation,
            app=message.app,
            group=message.channel,
            muted_as=message.channel or message.sender,
            medium=judged.medium,
            sender=judged.sender,
            value=value,
            chance=round(chance(judged.log_odds), 2),
            evidence=judged.evidence,
            reasons={name: evidence.phrase(name, judged.evidence[name], reading, judged.around) for name in counted},
            in_favour=sum(judged.terms[name] > 0 for name in counted),
            signal_ids=[signal.id] if signal.id else [],
            quote=self._quote(reading),
        )

    def _quote(self, reading: Reading) -> str:
        return reading.message.quote or self._keep(reading, reading.said)

    def _keep(self, reading: Reading, said: str, *, from_start: bool = False) -> str:
        message, sender = reading.message, reading.signal.sender
        return quotes.keep(
            sender, reading.subject, said, message.conversation, message.ts, self._ctx, from_start=from_start
        )

    def _is_muted(self, reading: Reading) -> bool:
        message = reading.message
        return any(
            mute.app == message.app and mute.start <= message.ts < mute.end
            for mute in self._ctx.mutes
            if mute.channel in (reading.place, message.channel or message.sender)
            or senders.identity(mute.channel) == reading.place
        )

    def _is_night(self, local: datetime) -> bool:
        """From 23:00 to 07:00, unless the person has just written, or often does at that hour."""
        profile = self._history.profile
        if local.hour not in _NIGHT_HOURS:
            return False
        if any(0 <= local.timestamp() - sent_at < _UP_FOR_S for sent_at in profile.sent_at.values()):
            return False
        return sum(profile.hours) < _KNOWN_HOURS or profile.activity(local.hour) < _UP_ACTIVITY

    def _bedtime(self, local: datetime, until: datetime) -> datetime | None:
        hour = local.replace(minute=0, second=0, microsecond=0)
        while (hour := hour + _HOUR) < until:
            if self._is_night(hour):
                return hour
        return None


def _is_false_alarm(phrase: str, reading: Reading, judged: Judgement) -> bool:
    """A plea that tells of no danger is everyday talk in a large group, and the usual ending of a scam."""
    if "bait" in judged.evidence:
        return phrase in (*_VAGUE_EMERGENCIES, _PLEA_FOR_A_CALL)
    is_in_crowd = not reading.is_named and len(judged.around.conversation.speakers) > evidence.SMALL_GROUP
    return is_in_crowd and phrase in _VAGUE_EMERGENCIES


def _is_pressing(reading: Reading, judged: Judgement) -> bool:
    """Whether the morning may be too late: changed travel, or someone known who needs an answer within hours."""
    is_soon = reading.message.is_actionable and reading.message.urgency >= deadlines.WITHIN_HOURS
    is_known = judged.around.sender.written > 0 or judged.around.sender.taps > 0
    return "plans_changed" in judged.evidence or (is_soon and is_known)
