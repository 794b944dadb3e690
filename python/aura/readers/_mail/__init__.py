"""Mail: mbox files, single messages and Maildir folders."""

import aura
from aura.readers._mail.eml import EmlReader
from aura.readers._mail.maildir import MaildirReader
from aura.readers._mail.mbox import MboxReader


def readers() -> list[aura.Reader]:
    return [MboxReader(), MaildirReader(), EmlReader()]
