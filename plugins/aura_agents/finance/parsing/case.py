"""A claim that money moved, with all that its message says for it."""

import re

from msgspec import Struct

from aura_agents.finance.parsing.claims import STAMP, Claim
from aura_agents.finance.parsing.holders import FROM_AN_ACCOUNT, Holder
from aura_agents.finance.parsing.patterns import regex

SUM = "¤"  # stands for the amount in a sentence
_ASIDE = regex(r", | & | and | - ", re.IGNORECASE)


class Case(Struct, frozen=True, kw_only=True):
    """A claim, and what speaks for it. A message `is_traceable` if it has a reference or a balance."""

    claim: Claim
    text: str
    holder: Holder
    names_other_side: bool
    is_traceable: bool

    @property
    def told(self) -> str:
        return self.text[: self.claim.end]

    @property
    def comment(self) -> str:
        return self.text[self.claim.end :]

    @property
    def word(self) -> str:
        return self.claim.word[0].lower()

    @property
    def is_plain(self) -> bool:
        """Whether its verb is said only of money. Statements are sent too, and requests received."""
        is_everyday = self.word in ("sent", "received", "added", "used", "got")
        return self.claim.form == "verb" and (not is_everyday or bool(FROM_AN_ACCOUNT.search(self.told)))

    @property
    def has_particulars(self) -> bool:
        """Whether anything ties it to one occasion."""
        return self.is_traceable or self.names_other_side or bool(STAMP.search(self.text))

    @property
    def clause(self) -> str:
        """What is told, without whatever a bank tacks on to a plain debit."""
        claim = self.claim
        aside = _ASIDE.search(self.text, max(claim.word.end(), claim.amount.end), claim.end)
        is_sure = claim.direction == "debit" and claim.form == "verb" and self.holder.last4
        return self.text[: aside.start()] if aside and is_sure else self.told

    def around_word(self) -> tuple[str, str]:
        """The sentence before the claim's word and after it, with `SUM` for the amount."""
        word, amount, clause = self.claim.word, self.claim.amount, self.clause

        def marked(start: int, end: int) -> str:
            if start <= amount.start and amount.end <= end:
                return clause[start : amount.start] + SUM + clause[amount.end : end]
            return clause[start:end]

        return marked(self.claim.start, word.start()), marked(word.end(), len(clause))
