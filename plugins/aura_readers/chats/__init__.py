"""Chat exports."""

import aura
from aura_readers.chats.telegram import TelegramReader
from aura_readers.chats.whatsapp import WhatsAppReader


def readers() -> list[aura.Reader]:
    return [TelegramReader(), WhatsAppReader()]
