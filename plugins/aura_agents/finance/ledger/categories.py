"""Sorts merchants into categories by the words in their names."""

from aura_agents.finance.ledger.merchants import words_of

OTHER = "other"
CARD_BILL = "card bills"
TRANSFER = "own transfers"
CASH = "cash"
FEES = "fees"

# The first category that matches wins: "uber eats" is food, and "amazon prime" is entertainment.
# A star stands for the rest of a word, since banks run names together.
_KEYWORDS = {
    CARD_BILL: "cred, credclub, credit card, creditcard*, card bill, cc payment, cc bill*, ccpay*, ccbp, sbi card*, "
    "sbicard*, cheq, onecard, american express, amex, barclaycard",
    TRANSFER: "to self, self transfer, own account, sweep, fixed deposit, recurring deposit, flexi deposit, upi lite, "
    "to savings, add money, wallet top*, wallet load*",
    CASH: "atm, cash wdl, cash withdrawal, atw, nwd, cashpoint",
    "groceries": "*grocer*, *supermarket*, super market, hypermarket, mart, *kirana*, basket, bigbasket*, blinkit*, "
    "grofers*, zepto*, *instamart*, dmart*, avenue supermart*, jiomart*, reliance fresh, reliance smart, spencer*, "
    "milk*, dairy, licious*, freshtohome, vegetable*, sabzi, fruit*, provision*, general store*, tesco, sainsbury*, "
    "asda, waitrose, aldi, lidl, walmart, costco, kroger, whole foods, carrefour",
    "food": "*swiggy*, bundl, *zomato*, eats, eatclub, eatsure, doordash, deliveroo, cafe*, coffee, chai, chaiwala*, "
    "tea, *restaurant*, *tiffin*, dabba, dhaba, mess, bhavan, bhojan*, caterer*, kitchen*, rasoi, *bakery, bakers, "
    "cake*, pizza*, burger*, *biryani*, dosa, momo*, noodle*, juice*, sweets, ice cream*, snacks, bar, pub, brew*, "
    "bistro, grill, diner, canteen, food*, starbucks*, mcdonald*, domino*, kfc, subway, haldiram*, "
    "chaayos*, barista, faasos, barbeque, tokai",
    "transport": "uber, uberindia*, uberrides, ola, olacabs, ani technologies, rapido*, roppen, namma yatri, "
    "blusmart, lyft, bolt, cab, cabs, taxi*, metro, *metrorail, dmrc, bmtc, tfl, fuel*, petro*, diesel, "
    "tyre*, filling station, service station, hpcl, bpcl, iocl, indian oil, shell, parking, toll, fastag",
    "travel": "irctc*, rail*, airline*, airways, air india, akasa, spicejet, interglobe, indigo, goindigo, flight*, "
    "hotel*, stays, resort*, *travel*, makemytrip*, goibibo*, cleartrip*, ixigo*, yatra, redbus*, airbnb*, agoda, oyo",
    "entertainment": "*netflix*, *spotify*, *hotstar*, prime, primevideo, youtube*, sonyliv, zee, bookmyshow*, "
    "bigtree, cinema*, cinepolis, movie*, theatre*, pvr, inox, music, media, games, gaming, steam, steamgames, "
    "playstation*, google play, apple com bill, itunes",
    "health": "*pharma*, *medic*, medplus, *chemist*, hospital, hospitals, clinic*, dental, diagnostic*, patholog*, "
    "optic*, apollo*, netmeds*, practo, tata mg, pathlab*, gym, fitness, cultfit, yoga",
    "bills": "electric, electricity, *power, bescom, msedcl, tneb, bses, water, gas, indane, broadband, *fibre*, "
    "*fiber*, airtel*, jio, vodafone*, vi, bsnl*, tata play, dth, recharge*, postpaid, bill, bills, billdesk, "
    "billpay, insurance, lic, emi, loan, finance, finserv, rent, maintenance, municipal*, council",
    "education": "school*, vidyalaya, college, university, institute, tuition*, tutor*, coaching, academy, udemy*, "
    "coursera*",
    "investments": "mutual fund*, mf, sip, zerodha*, groww*, upstox*, kuvera, smallcase, securities, broking, "
    "clearing corp*, iccl, ipo, nps, ppf",
    "shopping": "amazon*, amzn*, *flipkart*, myntra*, ajio*, meesho*, nykaa*, lenskart*, tata cliq, ebay, ikea, "
    "decathlon*, croma*, zudio, westside, zara, uniqlo, apparel*, fashion*, garments, textiles, footwear, jewel*, "
    "hardware, toys, retail, store*, shop*, mall, book, *books, bookstore*, electronics, "
    "reliance digital, reliance trends, pantaloons, lifestyle, bata",
    FEES: "charges, fee, fees, penalty",
}
ALL = (*_KEYWORDS, OTHER)
# Each keyword as it stands in a name that has a space on either side of every word.
_CATEGORY_BY_PART = [
    (f" {keyword} ".replace(" *", "").replace("* ", ""), category)
    for category, keywords in _KEYWORDS.items()
    for keyword in keywords.split(", ")
]


def category_of(merchant: str | None) -> str:
    name = f" {' '.join(words_of(merchant))} "
    return next((category for part, category in _CATEGORY_BY_PART if part in name), OTHER)
