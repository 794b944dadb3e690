"""Varies a training message in ways that keep its label, so that the model does not lean on what is incidental."""

import re
from random import Random

from evaluation.emergencies.messages import Message

# Written look-alikes are full of meals, work and games, and written emergencies are bare. Real ones have a setting.
_OPENINGS = (
    "Sorry to bother you at work.",
    "I know you're on holiday.",
    "Hi, it's Sam from the office.",
    "Hello, this is the manager at the club.",
    "We were having dinner.",
    "We're at the wedding.",
    "I'm at the gym.",
    "Just got back from shopping.",
    "I know you're in a meeting.",
    "Hi, you don't know me, I got your number from a friend.",
    "We were watching tv.",
    "Good morning.",
    "hey",
    "ok so",
    "listen",
)
_CLOSINGS = (
    "We're near the market.",
    "I'll send the details.",
    "My battery is low.",
    "Tell the others.",
    "Let me know when you get this.",
    "We're at the coffee shop by the station.",
    "Thanks",
    "Sorry",
    "Regards, Pat",
)
_RELATIVE = re.compile(
    r"\b(?:(?:my|your|our) )?(?:dad|mum|mom|papa|mummy|son|daughter|brother|sister|wife|husband)\b", re.I
)
UNKNOWN_WORD = "xkx"


def varied(message: Message, random: Random) -> list[Message]:
    """The message with a setting, with a word that the lexicon lacks, and with a name for its relative."""
    words = message.text.split(" ")
    texts = [f"{random.choice(_OPENINGS)} {message.text}", f"{message.text}. {random.choice(_CLOSINGS)}"]
    if len(words) > 5:
        words[random.randrange(len(words))] = UNKNOWN_WORD
        texts.append(" ".join(words))
    if _RELATIVE.search(message.text):
        texts.append(_RELATIVE.sub(UNKNOWN_WORD, message.text))
    return [message._replace(text=text) for text in texts]
