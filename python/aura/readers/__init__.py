"""The built-in readers of people's exports. They use only what any other plugin can."""

import aura
from aura.readers._calendar import CalendarReader
from aura.readers._sms_backup import SmsBackupReader
from aura.readers._whatsapp import WhatsAppReader


@aura.hookimpl
def aura_readers() -> list[aura.Reader]:
    return [SmsBackupReader(), WhatsAppReader(), CalendarReader()]
