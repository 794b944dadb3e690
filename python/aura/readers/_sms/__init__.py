"""SMS backups."""

import aura
from aura.readers._sms.backup import SmsBackupReader
from aura.readers._sms.import_export import SmsImportExportReader


def readers() -> list[aura.Reader]:
    return [SmsBackupReader(), SmsImportExportReader()]
