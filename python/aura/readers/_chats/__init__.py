"""Chat exports."""

import aura
from aura.readers._chats.telegram import TelegramReader
from aura.readers._chats.whatsapp import WhatsAppReader


def readers() -> list[aura.Reader]:
    return [TelegramReader(), WhatsAppReader()]
