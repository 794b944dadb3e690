"""The phrases by which promotions and scams give themselves away, however loudly they ask."""

from aura_agents.comms.phrases import Phrases, words_in
from aura_agents.comms.text import GLANCE_CHARS

_SECRETS = r"(?:otp|pin|password|cvv|card (?:number|details)|bank details)"
_CUT_OFF = r"(?:will be|has been|is) (?:\w+ )?(?:suspended|blocked|locked|closed|terminated|deleted|deactivated)"
_PHRASES = Phrases(
    *("coupon", "promo code", "use code", "pre[- ]approved", "offer (?:ends|expires|valid)"),
    *(f"{verb} now" for verb in ("apply", "book", "shop", "buy", "order", "claim", "redeem")),
    *(rf"{saving}\b(?<=% {saving})" for saving in ("off", "discount", "cashback")),
    *(
        "kyc",
        "gift cards?",
        "bitcoin",
        "lottery",
        "jackpot",
        "you have won",
        "you've won",
        "claim your",
        "legal action",
    ),
    *(
        f"{verb} your (?:account|identity|password|pin|login|pan|aadhaa?r)"
        for verb in ("verify", "validate", "confirm")
    ),
    *(f"{verb} (?:us |me )?(?:your|the) {_SECRETS}" for verb in ("send", "share", "enter")),
    *(f"{thing} {_CUT_OFF}" for thing in ("account", "card", "sim", "mailbox")),
    "will be disconnected tonight",
    *("bit[.]ly", "tinyurl", "cutt[.]ly", "wa[.]me"),
    *(rf"{ending}\b(?<=\.{ending})" for ending in ("xyz", "top", "click", "icu", "vip", "apk")),
)


def is_bait(subject: str, said: str) -> bool:
    text = f"{subject[:200]}\n{said[:GLANCE_CHARS]}".lower()
    return _PHRASES.occur_in(text, words_in(text))
