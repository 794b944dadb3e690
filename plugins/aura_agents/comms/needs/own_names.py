"""Works out the person's names, handle and addresses from what they send. Only their keys are kept."""

import re

import aura
from aura_agents.comms import senders
from aura_agents.comms.audience import EVERYONE, Names, names_in
from aura_agents.comms.needs.history import History
from aura_agents.comms.text import GLANCE_CHARS, own_words

_SURE = 3  # votes; a From header is enough alone
_MOST_KEPT = 12
_MOST_WORDS = 30
_MOST_RECIPIENTS = 200
_HANDLE = re.compile(r"(?<![\w.])@\u2068?([^\W\d]\w*)")
_MAY_BE_NAME = re.compile(r"(?<!\w)(?:(?=[A-Z])|(?<=@)|^\W*|(?<=\b[Hh]i )|(?<=\b[Hh]ey ))([^\W\d]\w+)")
_SIGN_OFF = re.compile(r"\n[ \t-]*([A-Z][a-z]{2,15})\s*$")
_NOT_NAMES = frozenset(
    ("thanks", "thx", "regards", "cheers", "best", "love", "sincerely", "yes", "okay", "done", "bye", "later")
)


class OwnNames:
    """Lasts for one call. A name in the setting `comms.names` stands in place of any that was worked out."""

    def __init__(self, setting: str, history: History) -> None:
        self._setting = setting
        self._given = names_in(setting)
        self._profile = history.profile
        self._history = history
        self._key = history.key

    def for_message(self, signal: aura.Notification | aura.Email) -> Names:
        """The setting, and those of the message's words and addresses that are known to be the person's."""
        profile, found, handle = self._profile, [], None
        if isinstance(signal, aura.Email) and profile.addresses:
            listed = map(senders.identity, (signal.sender, *signal.to, *signal.cc)[:_MOST_RECIPIENTS])
            found += self._history.having_keys(listed, profile.addresses)
        if not self._given.has_name and (profile.names or profile.handles):
            handle = self._handle()
            if sure := [key for key, votes in profile.names.items() if votes >= _SURE] + ([handle] if handle else []):
                words = _MAY_BE_NAME.findall(signal.text, 0, GLANCE_CHARS)[:_MOST_WORDS]
                found += self._history.having_keys(set(map(str.casefold, words)), sure)
        setting = ",".join([self._setting, *sorted(set(found))])
        return names_in(setting, knows_handle=handle is not None, knows_address=bool(profile.addresses))

    def note_mail(self, sent: aura.Email) -> None:
        address, profile = senders.identity(sent.sender), self._profile
        if "@" in address:
            _vote(profile.addresses, self._key(address), _SURE)
        if senders.origin(sent.sender) == "person" and len(name := senders.first_name(sent.sender)) > 2:
            _vote(profile.names, self._key(name), _SURE)
        if (sign_off := _SIGN_OFF.search(own_words(sent.text))) and sign_off[1].casefold() not in _NOT_NAMES:
            _vote(profile.names, self._key(sign_off[1].casefold()), 1)

    def note_response(self, text: str, speakers: list[str]) -> None:
        """Takes a group's message that follows the person's. A handle in it that is no speaker's may be theirs."""
        handles = [] if self._given.has_name else handles_in(text)
        if len(handles) == 1 and (key := self._key(handles[0])) not in speakers:
            _vote(self._profile.handles, key, 1)

    def note_speaker(self, name_key: str) -> None:
        """Whoever writes to the person is someone else."""
        self._profile.handles.pop(name_key, None)

    def _handle(self) -> str | None:
        votes = self._profile.handles
        best = max(votes, key=votes.__getitem__, default=None)
        return best if best and votes[best] >= _SURE else None


def handles_in(text: str) -> list[str]:
    handles = map(str.casefold, _HANDLE.findall(text, 0, GLANCE_CHARS)) if "@" in text else ()
    return [handle for handle in dict.fromkeys(handles) if handle not in EVERYONE]


def _vote(votes: dict[str, int], key: str, count: int) -> None:
    if key not in votes and len(votes) >= _MOST_KEPT:
        del votes[min(votes, key=votes.__getitem__)]
    votes[key] = votes.get(key, 0) + count
