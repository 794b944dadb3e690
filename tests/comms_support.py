"""Model-written messages to and from Mira, and replays of them through the comms agent."""

from collections.abc import Iterable
from typing import Any

import aura
from aura import testing
from support import ZONE, at

MIRA = "Mira Rao <mira@work.example>"
ASHA = "Asha Iyer <asha@work.example>"
NAMES = "Mira Rao, mira@work.example"
ASK = "Could you sign the lease and send it back?"
EMERGENCY = "Dad collapsed, we are taking him to hospital. Call me now"
DAY = 24 * 60  # minutes


def mail(minutes: float = 0, text: str = ASK, sender: str = ASHA, **fields: Any) -> aura.Email:
    usual = {"id": f"mail {minutes}", "subject": "The lease", "to": (MIRA,), "thread": f"thread {minutes}"}
    return aura.Email(ts=at(minutes), sender=sender, text=text, **usual | fields)


def reply(to: aura.Email, minutes: float) -> aura.Email:
    fields = {"subject": f"Re: {to.subject}", "to": (to.sender,), "thread": to.thread, "outgoing": True}
    return mail(minutes, "Here it is.", MIRA, id=f"reply to {to.id}", **fields)


def chat(minutes: float = 0, text: str = ASK, sender: str = "Asha", **fields: Any) -> aura.Notification:
    return aura.Notification(ts=at(minutes), app="chat", sender=sender, text=text, **{"id": f"chat {minutes}"} | fields)


def replayed(
    events: Iterable[Any], agents: Iterable[str] = ("comms",), names: str = NAMES, **settings: object
) -> testing.Replayed:
    return testing.replay(events, agents, tz=ZONE, settings={"comms.names": names, **settings})


def told(events: Iterable[Any], **options: Any) -> list[str]:
    """The id of the first message of each card that interrupts."""
    return [card.data["signal_ids"][0] for card in replayed(events, **options).cards if card.surface != "SILENT"]
