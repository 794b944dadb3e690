"""What a personal adapter learns from: the messages that the person answered, and as many like them that they left."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import timedelta
from importlib.resources import files
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

import aura
from aura_agents.comms.inbox import Inbox
from aura_agents.comms.needs.evidence import gist
from aura_agents.comms.needs.history import History, Medium, Profile, Turn
from aura_agents.comms.needs.judge import Judge
from aura_agents.comms.needs.own_names import OwnNames
from aura_agents.comms.needs.queue import Queue

LABEL = "important"
TRAINABLE = aura.Trainable(labels={LABEL: "A message that I want to hear of"}, tapped=LABEL, epochs=3)

_MAY_STILL_BE_ANSWERED = timedelta(days=1)
_OWN_PER_REHEARSED = 4


class _Case(Struct):
    """A message that found the person away. `log_odds` are what its evidence gave for an answer."""

    signal: aura.Notification | aura.Email
    sender: str
    text: str
    turn: Turn
    log_odds: float
    was_answered: bool = False


def personal(signals: Sequence[aura.Signal], ctx: aura.Context) -> list[aura.Example]:
    """Answered and unanswered messages in pairs of like odds, so that the adapter learns what the evidence misses.

    Its log-odds can then be added to the evidence's, with the weight that they earn.
    """
    corrected = _corrected(ctx)
    cases = _cases(signals, corrected, ctx)
    chosen = [case for case in cases if case.signal.id in corrected]  # the engine labels these
    by_medium: dict[Medium, list[_Case]] = {}
    for case in cases:
        if case.signal.id not in corrected:
            by_medium.setdefault(case.turn.medium, []).append(case)
    chosen += [case for alike in by_medium.values() for case in _paired(alike)]
    chosen.sort(key=attrgetter("signal.ts"))
    own = [
        aura.Example(case.text, {LABEL: case.was_answered}, case.signal.ts, case.signal.id, case.sender)
        for case in chosen
    ]
    # A few written messages keep it from unlearning what everyone wants. As the oldest, they are never held out.
    rehearsed = _written()[0][: len(own) // _OWN_PER_REHEARSED]
    return [replace(example, ts=signals[0].ts - _MAY_STILL_BE_ANSWERED) for example in rehearsed] + own


def general() -> list[aura.Example]:
    return _written()[1]


def _cases(signals: Sequence[aura.Signal], corrected: set[str], ctx: aura.Context) -> list[_Case]:
    """Reads the history as if it were arriving now for the first time, and gives the messages whose fate is clear."""
    history = History(ctx)
    known = history.profile
    history.forget(Profile(names=known.names, handles=known.handles, addresses=known.addresses))
    own_names = OwnNames(ctx.settings["names"], history)
    inbox, judge = Inbox(own_names.for_message, ctx), Judge(history, own_names, ctx)
    cases: dict[int, _Case] = {}  # by the identity of the turn
    for signal in signals:
        if not isinstance(signal, aura.Notification | aura.Email):
            continue  # no answer to an SMS can be seen
        if signal.outgoing:
            for answered in judge.note_sent(signal, list(inbox.note_outgoing(signal))).turns:
                if case := cases.get(id(answered)):
                    case.was_answered = True
            continue
        judged = judge.weigh(reading := inbox.read(signal))
        turn = judge.note(reading, judged)
        if turn and turn.number and not reading.address.is_own and (text := gist(reading)):
            cases[id(turn)] = _Case(signal, reading.message.sender, text, turn, judged.log_odds)
    # An answer to the last of a sender's run of messages may have been to any of them.
    runs = {(case.turn.sender, case.turn.number) for case in cases.values() if case.was_answered}
    return [
        case
        for case in cases.values()
        if case.was_answered
        or case.signal.id in corrected
        or (
            (case.turn.sender, case.turn.number) not in runs
            and signals[-1].ts - case.signal.ts > _MAY_STILL_BE_ANSWERED
        )
    ]


def _paired(cases: list[_Case]) -> list[_Case]:
    """Each case with the rarer outcome, and for each the one with the other outcome whose odds were nearest."""
    by_odds = attrgetter("log_odds")
    ordered = sorted(cases, key=by_odds)
    rarer, others = sorted(([case for case in ordered if case.was_answered is was] for was in (True, False)), key=len)
    pairs = []
    for case in reversed(rarer):
        place = bisect_left(others, case.log_odds, key=by_odds)
        gaps = {
            near: abs(others[near].log_odds - case.log_odds) for near in (place - 1, place) if 0 <= near < len(others)
        }
        pairs += [case, others.pop(min(gaps, key=gaps.__getitem__))]
    return pairs


def _corrected(ctx: aura.Context) -> set[str]:
    """The ids of the messages whose cards were lately tapped, or that the person should have been told of."""
    queue = Queue(ctx)
    fates = ((need, ctx.fate(need.id)) for need in queue.past + queue.waiting if not need.emergency)
    return {lead for need, fate in fates if fate and (fate.taps or fate.missed) for lead in need.signal_ids[:1]}


def _written() -> tuple[list[aura.Example], list[aura.Example]]:
    """Those to rehearse, and the general set."""
    lines = files(__package__).joinpath("general.txt").read_text("utf-8").splitlines()
    examples = [
        aura.Example(line[2:].replace(" / ", "\n"), {LABEL: line[0] == "+"}) for line in lines if line[0] != "#"
    ]
    return examples[: len(examples) // 2], examples[len(examples) // 2 :]
