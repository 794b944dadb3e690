"""Names from code as a person would say them. It goes by how they are spelt, and so takes anyone's."""

import re

from aura._client import native

HOST = "host"
MESSAGES_AGENT = "comms"
DIGEST_KIND = "HELD_DIGEST"

_SENDERS_KIND = "ALERT"  # as in ALERT:SOURCE:RULE
# Aura's own kinds whose spelling does not say what they are.
_KINDS = {
    "do_nothing": "Staying silent",
    DIGEST_KIND: "Daily digest",
    "BATCH_DIGEST": "Summary of a busy chat",
    "NEEDS_YOU": "Message that needs you",
    "SHOW_BRIEF": "Morning brief",
    "LEAVE_BY_ALERT": "Time to leave",
    "SURFACE_ANOMALY": "Unusual spending",
    "PROJECT_BALANCE": "Balance forecast",
    "SLEEP_GLANCE": "Last night's sleep",
    "BREATHE_478": "Breathing break",
}
_TIMED_KINDS = {"MUTE_GROUP": "Muting a group", "NAP": "Nap"}  # each ends in its minutes
_ACRONYMS = {"api", "ci", "cpu", "dns", "gpu", "hrv", "http", "id", "ip", "nas", "sms", "ssl", "tls", "url", "vpn"}
_IDENTIFIER = re.compile(r"[A-Za-z][\w.:-]*", re.ASCII)
_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+[a-z]*")


def words_of(name: str) -> list[str]:
    """The words of a name in snake, kebab or camel case, in lower case. Empty if it is prose already."""
    return [word.lower() for word in _WORD.findall(name)] if _IDENTIFIER.fullmatch(name) else []


def phrase_of(words: list[str]) -> str:
    return capitalized(" ".join(word.upper() if word in _ACRONYMS else word for word in words))


def name_in_words(name: str) -> str:
    return phrase_of(words_of(name)) or name


def kind_in_words(kind: str) -> str:
    prefix, _, rest = kind.partition(":")
    if prefix == _SENDERS_KIND and rest:
        source, _, rule = rest.partition(":")
        return f"{name_in_words(rule) or 'Alert'} from {source}"
    family, _, minutes = kind.rpartition("_")
    if family in _TIMED_KINDS and minutes.isdecimal():
        return f"{_TIMED_KINDS[family]} for {minutes} min"
    return _KINDS.get(kind) or name_in_words(kind)


def kind_of_sender(sender: str) -> str:
    return f"{_SENDERS_KIND}:{sender}"


def sender_of_kind(kind: str) -> str | None:
    """The sender whose plain alerts have this kind, if it is one of those."""
    prefix, _, source = kind.partition(":")
    return source if prefix == _SENDERS_KIND and source and ":" not in source else None


def sender_in_words(agent: str, source: str | None = None) -> str:
    """Who something is from. An agent is named before its source, so that it cannot pass for another."""
    if agent == HOST and source:
        return source
    own = "Your apps" if agent == HOST else native.agent_in_words(agent) or name_in_words(agent)
    return f"{own}: {source}" if source else own


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]
