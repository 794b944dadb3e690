"""What is known of words beforehand: how chats spell them, and which behave alike.

Through its class, a word that training never met shares what was learnt of the others.
"""

from aura_agents.comms.vocabulary import DEEDS, THINGS

_SPELLINGS = {
    "please": "pls plz plis pleez pleas plse plss plzz pliz kindly kripya kripaya कृपया प्लीज प्लीज़",
    "you": "u yu yall",
    "your": "ur yr",
    "are": "r",
    "see": "hear heard listen saw seen watch watched watching",
    "can": "cn",
    "could": "cud",
    "would": "wud",
    "should": "shud",
    "what": "wat wht",
    "what is": "whats wats",
    "when": "wen",
    "where": "wer whr",
    "where is": "wheres",
    "who is": "whos",
    "i will": "ill",
    "i am": "im",
    "i have": "ive",
    "you are": "youre",
    "have": "hv hav",
    "send": "snd",
    "check": "chk",
    "call": "cal",
    "text": "txt",
    "message": "msg",
    "reply": "rply",
    "need to": "gotta",
    "want to": "wanna",
    "going to": "gonna",
    "give me": "gimme",
    "let me": "lemme",
    "let me know": "lmk",
    "please take a look": "ptal",
    "someone": "sm1 some1 somebody",
    "anyone": "any1 ne1 anybody",
    "everyone": "every1 everybody",
    "thanks": "thx thnx thanx ty tq",
    "ok": "okay okk k kk okie",
    "before": "b4",
    "later": "l8r",
    "today": "2day tdy aaj आज",
    "tonight": "2nite tonite 2night",
    "tomorrow": "tmrw tmr tmw tmrow tmro 2moro 2mrw tomo tomm tommorow tomorow tommorrow",
    "monday": "mon",
    "tuesday": "tue tues",
    "wednesday": "wed",
    "thursday": "thu thur thurs",
    "friday": "fri",
    "right now": "rn abhi अभी",
    "karo": "kro करो",
    "kar": "kr कर",
    "karna": "krna करना",
    "bhej": "bhj भेज",
    "bhejo": "bhjo भेजो",
    "batao": "btao बताओ",
    "bata": "bta बता",
    "hai": "h hain है हैं",
    "raha": "rha rahi rhi रहा रही",
    "rahe": "rhe रहे",
    "nahi": "nhi nahin नहीं",
    "kahan": "kaha kidhar कहाँ कहां",
    "kab": "कब",
    "kal": "कल",
    "kya": "क्या",
    "ho": "हो",
    "jaldi": "जल्दी",
    "turant": "तुरंत",
    "baje": "बजे",
    "dena": "देना",
    "mat": "मत",
}
STANDARD = {variant: tuple(words.split()) for words, variants in _SPELLINGS.items() for variant in variants.split()}

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
ABBREVIATIONS = frozenset(("mr", "mrs", "ms", "dr", "prof", "st", "rs", "vs", "etc", "inc", "co", "approx", "sept"))

# A word in two classes takes the later.
_CLASSES = {
    "thing": " ".join(THINGS),
    "do": " ".join(DEEDS)
    + """ answer assist attach book carry change clean clear close contact copy create delete drop email empty
        ensure fax follow get give grab handle help hurry include inform install invite issue keep leave log mail
        make message note notify open order organise organize phone ping post put raise reach reboot refund release
        rename resend reserve reset restart revert ring run save scan schedule select set settle show start switch
        take tell text try turn unload unlock use wait wake wash ☎ 📞""",
    "did": """added approved asked attached booked bought brought called cancelled checked completed confirmed discussed
        done emailed faxed filled finished fixed forwarded gave got joined left made mailed met paid picked posted
        printed reached received replied reviewed said sent shared signed spoke submitted talked told took transferred
        updated uploaded went wrote came died""",
    "doing": """attending booking bringing calling checking coming driving joining paying picking presenting printing
        reaching sending submitting""",
    "feel": "believe enjoy feel guess hate hope imagine love miss relax trust wish worry",
    "see": "hear heard listen saw seen watch watched watching",
    "can": "can could would",
    "must": "must should need needs required requested supposed",
    "was": "was were had tha thi था थी",
    "wh": "what when where which who kab kahan kaun kitne kitna kiske कौन कितने",
    "anyone": "anyone someone everyone koi kisi",
    "me": "me us mujhe मुझे",
    "you": "you tum tu aap आप तुम",
    "him": "him her them",
    "he": "he she they usne",
    "the": "the a an this that these those some",
    "my": "my our his their mera meri mere",
    "day": " ".join(WEEKDAYS) + " today tonight tomorrow kal parso noon midnight eod weekend morning afternoon evening",
    "soon": "asap urgent urgently immediately emergency jaldi turant sos 🚨 ⚠ ⏰ ❗",
    "due": "due deadline overdue reminder pending rsvp eta",
    "free": "available availability convenient interested possible",
    "hail": "hi hey hello dear guys team folks bro dude yaar bhai sir maam madam mom mum dad ok so also and then just",
    "laugh": "lol lmao lmfao rofl haha hehe jk omg bruh 😂 🤣 💀 😆 😹 😜 😅",
    "good": """amazing awesome awful beautiful boring congrats cute fun funny good great happy insane lovely mast nice
        terrible wonderful wow ❤ 😍 🥰 🎉 🥳 😘""",
    "sale": """bargain bonus cashback claim coupon coupons deal deals discount discounts exclusive guaranteed hurry
        jackpot loan lottery offer offers prize prizes promo redeem reward rewards sale unlimited voucher win winner won
        awarded cash cheap earn eligible expire expires flat limited premium shop subscribe tc tnc upgrade upto
        inaam chhoot ऑफर इनाम छूट मुफ्त""",
    "notice": """advisory announce announcement attention breaking digest hereby maintenance newsletter notice residents
        suchit trending unsubscribe सूचना सूचित""",
    "record": """charged credited debited delivered dispatched generated otp pnr processed refunded renewed renews
        shipped successful successfully verification withdrawn ओटीपी""",
    "money": "rs inr usd eur gbp aed rupees रुपये",
    "is": "is are am isnt looks sounds seems feels",
    # Hindi, in either script. A stem and a helper make a command: "bhej do".
    "stem": """aa bata bhar bhej bol bula chala daal dal dekh kar khol la laga le leke lete likh mil nikal pooch puch
        rakh utha आ ले भर देख लिख खोल रख बोल""",
    "helper": "de dena dijiye dijie dio diyo lo lena lijiye ja jao jana jaana aana दो दे दीजिए लो लेना जाओ जाना आना",
    "command": """aao aaiye aaye bataiye batana batao bharo bhejiye bhejna bhejo bhoolna bhulna bolo bulao dekho kariye
        karo kholo kijiye laana lana lao likho milo pucho rakho uthao आओ आइए बताइए बताना बताएं भरें भरो भेजें भेजिए करें
        कीजिए लाओ लाना दें भूलना""",
    "duty": "bharna bharni chahiye deni karna karni milna करनी भरना भरनी चाहिए",
    "able": """aaoge aaogi aayega aayegi dega degi doge honge karoge milega milegi milenge pahunchoge sakta sakte sakti
        सकते सकती सकता आओगे""",
    "told": "chuka di diya dunga dungi gaya gayi hu hun karunga kiya liya lunga lungi maine मैंने दिया गया लिया हूँ हूं",
}
CLASS_OF = {word: f"<{name}>" for name, words in _CLASSES.items() for word in words.split()}
