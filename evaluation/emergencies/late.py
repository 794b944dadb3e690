"""Puts a message late in a long mail of ordinary talk, which is model-written."""

from evaluation.emergencies.messages import Message

_TALK = """Hi,

Thanks for sending the plans over, and sorry that it has taken me so long to write back. We went through them on \
Sunday and both prefer the second layout, mostly because it leaves more light for the dining table. The builder \
thinks that he could start in the spring, as long as the council has no objection and the bank sends its letter in \
good time.

Work has been busy, with the audit and two new people to train, but the worst of it should be over by the end of \
the month. I have put the figures that you asked about on the shared drive, in the same folder as before. The \
totals for the second quarter are a little lower than we expected, so have a look and tell me whether they match \
yours.

We still have not decided about the summer. The cottage by the lake is taken for the whole of July, so it is either \
the first half of August or somewhere else altogether. I would be glad to hear which dates suit you, since the \
train tickets go on sale soon and the cheap ones never last for long."""
_AFTERWORD = "I will send the rest of the papers when I have found them."

# Each has a place for the message, after 200 words.
LATE = {
    "as a late paragraph": f"{_TALK}\n\n{{}}\n\nBest,\nSam",
    "inside a paragraph": f"{_TALK} {{}} {_AFTERWORD}\n\nBest,\nSam",
}


def within(layout: str, message: Message) -> Message:
    text = f"{message.subject}\n{message.text}".strip()
    return Message(layout.format(text if text.endswith(tuple(".?!")) else f"{text}."), "Plans", message.is_emergency)
