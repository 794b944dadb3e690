"""What a sender's name, number or address tells."""

import re
from typing import Literal

Origin = Literal["person", "firm", "machine", "advertiser"]

SENDER_CHARS = 320

_MACHINE_ADDRESS = re.compile(
    r"no[-_.]?reply|do[-_.]?not[-_.]?reply|mailer-daemon"
    r"|\b(?:newsletters?|news|offers?|deals|promos?|promotions|marketing|alerts?|notifications?|updates?|digest"
    r"|orders?|receipts?|confirm(?:ation)?s?|tracking|automated|mailer|announcements?)(?:[-+._][\w+.-]{0,40})?@",
    re.I,
)
# A firm's shared mailbox sends mail by the thousand, but a person may answer from it.
_SHARED_ADDRESS = re.compile(
    r"(?:^|[<\s._-])(?:info|hello|hi|hey|team|(?:customer)?(?:care|support|service)|help|billing|invoices?|payments?"
    r"|bookings?|reservations?|tickets?|feedback|surveys?|reviews|store|shop|sales|rewards|community|welcome|e?mail)@",
    re.I,
)
_SMS_HEADER = re.compile(r"[A-Z]{2}-[A-Za-z0-9]{5,9}(?:-[A-Z])?|\d{4,6}")
_MAIL_ADDRESS = re.compile(r"<([^<>@]+@[^<>@]+)>$")
_FIRST_NAME = re.compile(r"\W*(?:[^\W\d]+, +)?([^\W\d]\w*+)(?!@)")  # also of "Rao, Mira" and "mira.rao@"
_PHONE_NUMBER = re.compile(r"\+?[\d ().-]{7,}")


def origin(sender: str) -> Origin:
    sender = sender[-SENDER_CHARS:].strip()
    if _SMS_HEADER.fullmatch(sender):
        return "advertiser" if sender.endswith("-P") else "machine"
    if "@" not in sender and "reply" not in sender.lower():
        return "person"
    if _MACHINE_ADDRESS.search(sender):
        return "machine"
    return "firm" if _SHARED_ADDRESS.search(sender) else "person"


def identity(sender: str) -> str:
    """The same for the usual ways of writing one address or number."""
    sender = sender[-SENDER_CHARS:].strip()
    if _PHONE_NUMBER.fullmatch(sender):
        return "".join(filter(str.isdigit, sender))
    address = _MAIL_ADDRESS.search(sender)
    return (address[1] if address else sender).casefold()


def first_name(sender: str) -> str:
    """What others would call them by, in lower case. Empty for a number, or an address that shows no name."""
    found = _FIRST_NAME.match(sender[-SENDER_CHARS:])
    return found[1].casefold() if found else ""
