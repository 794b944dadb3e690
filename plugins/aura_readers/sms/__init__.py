"""SMS backups."""

import aura
from aura_readers.sms.backup import SmsBackupReader
from aura_readers.sms.import_export import SmsImportExportReader


def readers() -> list[aura.Reader]:
    return [SmsBackupReader(), SmsImportExportReader()]
