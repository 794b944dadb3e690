"""SMS backups."""

import aura
from aura.readers._sms.backup import SmsBackupReader


def readers() -> list[aura.Reader]:
    return [SmsBackupReader()]
