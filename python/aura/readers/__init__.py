"""The built-in readers of people's exports. They use only what any other plugin can."""

import aura
from aura.readers import _bank, _calendar, _chats, _health, _mail, _sms


@aura.hookimpl
def aura_readers() -> list[aura.Reader]:
    # The first to recognise a file reads it. Mail can quote any other format, and a table is the loosest fit.
    return [reader for group in (_mail, _sms, _chats, _calendar, _health, _bank) for reader in group.readers()]
