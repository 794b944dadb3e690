"""The words that locales put beside a time of day, after Unicode's CLDR. All are folded: no case, dots or spaces."""

# ruff: noqa: RUF001

_BEFORE_NOON = """
    am vm fm ap de pd dop rn sf pg sa öö to wd vorm vormittags morgens priekšp priešpiet damanhã damadrugada
    πμ дп претпл проб ص صباحًا صباحا قظ قبلازظهر לפנהצ ጥዋት पूर्वाह्न सुबह सकाळी पहाटे मपू পূর্বাহ্ণ পূৰ্বাহ্ন সকাল ভোর
    ਪੂਦੁ முற்பகல் ಪೂರ್ವಾಹ್ನ පෙව ก่อนเที่ยง ກ່ອນທ່ຽງ နံနက် 上午 凌晨 清晨 早上 午前 오전 새벽
"""
_AFTER_NOON = """
    pm nm em ip du md odp pop in ym ptg ch ös tk wb nachm nachmittags abends pēcp popiet datarde danoite
    μμ пп попл слоб م مساءً مساء بظ بعدازظهر אחהצ ከሰዓት अपराह्न शाम संध्याकाळी मउ অপরাহ্ণ অপৰাহ্ন বিকাল সন্ধ্যা
    ਬਾਦੁ பிற்பகல் ಅಪರಾಹ್ನ පව หลังเที่ยง ຫຼັງທ່ຽງ ညနေ 下午 傍晚 午後 오후 저녁
"""
_MIDDAY = "mittags meiodia दोपहर दुपारी দুপুর 中午"
_NIGHT = "nachts meianoite रात रात्री রাত্রি 晚上 半夜 午夜 밤"

# Each word gives the hour at which the twelve hours that it can mean begin.
_FIRST_HOUR = {
    word.casefold(): hour
    for words, hour in ((_BEFORE_NOON, 0), (_MIDDAY, 9), (_AFTER_NOON, 12), (_NIGHT, 18))
    for word in words.split()
}

# Words such as "at" and "o'clock", which say nothing of the hour.
FILLERS = frozenset(["at", "à", "às", "um", "om", "kl", "klo", "uhr", "h", "hs", "hrs", "г", "ч", "р", "น"])

# Korean and Japanese dates start with the year. Chinese ones do in some places.
YEAR_FIRST = frozenset(["오전", "오후", "새벽", "저녁", "밤", "午前", "午後"])
OFTEN_YEAR_FIRST = frozenset(["上午", "下午", "凌晨", "清晨", "早上", "中午", "傍晚", "晚上"])


def hour_of(hour: int, marker: str) -> int | None:
    """The hour on a 24-hour clock, or None if the marker is unknown."""
    if not marker or hour > 12:
        return hour
    first = _FIRST_HOUR.get(marker)
    return None if first is None else (first + (hour - first) % 12) % 24
