"""Sorts merchants into categories by the words in their names."""

import re

OTHER = "other"
CARD_BILL = "card bills"
TRANSFER = "own transfers"
CASH = "cash"
FEES = "fees"

# The first category that matches wins: "uber eats" is food, and "amazon prime" is entertainment.
_KEYWORDS = {
    CARD_BILL: "cred, credit card, card bill, cc payment, sbi card",
    "groceries": "grocer*, supermarket, mart, kirana, basket, bigbasket, blinkit, zepto, instamart, dmart, jiomart, "
    "dairy, vegetable*, fruit*, provision*, tesco, sainsbury*, aldi, lidl, walmart, costco",
    "food": "swiggy, zomato, eats, doordash, deliveroo, cafe, coffee, chai, tea, restaurant*, tiffin*, dabba, dhaba, "
    "kitchen, rasoi, bakery, bakers, pizza*, burger*, biryani, dosa, juice, sweets, bar, pub, bistro, grill, diner, "
    "canteen, food*, starbucks, mcdonald*, domino*, kfc, subway",
    "transport": "uber, ola, olacabs, rapido, lyft, cab, cabs, taxi, metro, fuel*, petrol*, diesel, hpcl, bpcl, iocl, "
    "shell, parking, toll, fastag",
    "travel": "irctc, rail*, airline*, airways, air india, flight*, hotel*, stays, resort*, travel*, makemytrip, "
    "goibibo, cleartrip, redbus, airbnb, oyo",
    "entertainment": "netflix, spotify, hotstar, prime, youtube, bookmyshow, cinema*, movie*, pvr, inox, music, media, "
    "games, gaming, steam",
    "health": "pharma*, medic*, chemist*, hospital*, clinic*, dental, diagnostic*, apollo, netmeds, gym, fitness",
    "bills": "electric*, power, water, gas, broadband, fibre, fiber, airtel, jio, vodafone, bsnl, recharge, bill, "
    "bills, insurance, lic, emi, loan, rent",
    "education": "school*, college, university, tuition, tutor*, academy, udemy, coursera",
    "investments": "mutual fund, sip, zerodha, groww, upstox, securities, nps, ppf",
    "shopping": "amazon, amzn, flipkart, myntra, ajio, meesho, nykaa, ebay, ikea, decathlon, croma, apparel, fashion*, "
    "retail, store*, shop*, mall, book*, electronics",
}


def _pattern(keywords: str) -> re.Pattern[str]:
    choices = (word[:-1] if word.endswith("*") else rf"{word}\b" for word in keywords.split(", "))
    return re.compile(rf"\b(?:{'|'.join(choices)})")


_PATTERNS = {category: _pattern(keywords) for category, keywords in _KEYWORDS.items()}


def words_of(merchant: str | None) -> list[str]:
    """A name's words, without the bank's half of a UPI address."""
    return re.findall(r"[^\W\d_]+", (merchant or "")[:200].casefold().partition("@")[0])


def category_of(merchant: str | None) -> str:
    name = " ".join(words_of(merchant))
    return next((category for category, pattern in _PATTERNS.items() if pattern.search(name)), OTHER)
