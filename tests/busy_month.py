"""An invented busy life: several senders' alerts with a storm and an emergency, mail, chat, payments and a watch."""

import random
from datetime import UTC, datetime, time, timedelta

import aura

SHOPS = ("DAILY BASKET MART", "COPPER KETTLE CAFE", "TAMARIND TIFFINS", "METRO CARD")
CHATTER = ("haha", "who is coming tonight", "that match was wild", "ok", "sending pics", "nice one", "lol same")
ALERTS = (
    ("nas", "Backup finished", "low", None),
    ("nas", "Volume 2 is 91% full", "normal", "https://nas.example/storage"),
    ("nas", "3 packages have updates", "low", None),
    ("grafana", "CPU over 90% on web-1", "high", "https://grafana.example/d/cpu?host=web-1"),
    ("grafana", "Slow queries on db-2", "normal", "https://grafana.example/d/db"),
    ("grafana", "Certificate expires in 14 days", "normal", None),
    ("github", "Build failed on main", "high", "https://git.example/aura/actions/4812"),
    ("github", "Review asked: tidy the importer", "normal", "https://git.example/aura/pull/77"),
    ("github", "Dependency update is ready", "low", None),
    ("house", "The washing machine has finished", "normal", None),
    ("house", "Motion in the garden", "low", None),
    ("house", "Door sensor battery is at 9%", "low", None),
)


def alert(source, title, priority, url=None, **fields):
    return aura.Candidate(kind=f"ALERT:{source}", title=title, priority=priority, source=source, url=url, **fields)


def live(engine, days, end):
    """Runs `days` through the engine, up to `end`. The last four hours have the storm and the emergencies."""
    chance = random.Random(7)
    end = end.astimezone(engine.tz)
    midnights = [datetime.combine(end.date() - timedelta(days=ago), time(), engine.tz) for ago in range(days)]
    happenings = [each for midnight in midnights for each in _day(midnight, chance)] + list(_last_hours(end))
    for now, what in sorted((each for each in happenings if each[0] <= end), key=lambda each: each[0]):
        while (due := engine.next_deadline()) and due < now and engine.budget(now=due):
            _show(engine, engine.tick(now=due), due, end, chance)
            if engine.next_deadline() == due:
                break
        if isinstance(what, aura.Candidate):
            cards = list(filter(None, [engine.offer(what, now=now).card]))
        else:
            engine.ingest(what | {"ts": now.isoformat()}, now=now)
            cards = engine.tick(now=now)
        _show(engine, cards, now, end, chance)


def _show(engine, cards, now, end, chance):
    for card in cards:
        engine.ack(card.id, now=now)
        if card.surface != "SILENT" and end - now > timedelta(hours=5) and chance.random() < 0.7:
            engine.tap(card.id, "dismiss" if card.source == "grafana" else "useful", now=now)


def _day(midnight, chance):
    def at(first, last):
        return (midnight + timedelta(hours=chance.uniform(first, last))).astimezone(UTC).replace(microsecond=0)

    def message(channel, sender, text):
        return {"type": "notification", "app": "com.whatsapp", "channel": channel, "sender": sender, "text": text}

    yield at(6.9, 7), {"type": "health", "metric": "sleep_min", "value": chance.randint(320, 500)}
    yield at(7.3, 7.6), {"type": "device", "event": "unlock"}
    for hour in range(8, 22, 3):
        yield at(hour, hour + 1), {"type": "health", "metric": "rmssd_ms", "value": round(chance.gauss(42, 5), 1)}
        yield at(hour, hour + 1), {"type": "health", "metric": "heart_rate_bpm", "value": round(chance.gauss(68, 4))}
    for source, title, priority, url in chance.choices(ALERTS, k=chance.randint(14, 40)):
        yield at(0, 24), alert(source, title, priority, url)
    for _ in range(chance.randint(5, 40)):
        yield at(9, 23), message("Flat 4B", chance.choice(("Asha", "Ben", "Chidi")), chance.choice(CHATTER))
    for shop in range(chance.randint(3, 9)):
        offer = {"subject": "Flat 20% off this weekend", "text": "Shop the sale now. Unsubscribe here.", "bulk": True}
        yield at(0, 24), {"type": "email", "sender": f"offers@shop{shop}.example", **offer}
    ask = {"subject": "Draft for Friday", "text": "Could you please review the draft and reply by 5 pm today?"}
    yield at(9, 12), {"type": "email", "sender": "Mira Rao <mira@work.example>", **ask}
    for _ in range(3):
        text = f"Sent Rs.{chance.randint(90, 1500)}.00\nFrom HDFC Bank A/C *1234\nTo {chance.choice(SHOPS)}\n"
        text += f"On {midnight:%d/%m/%y}\nRef {chance.randint(10**11, 10**12 - 1)}"
        yield at(9, 21), {"type": "sms", "sender": "VK-HDFCBK", "text": text}
    start = midnight + timedelta(days=1, hours=10)
    meeting = {"id": str(midnight.date()), "title": "Design review", "start": start.isoformat(), "location": "Studio 2"}
    yield at(12, 13), {"type": "calendar", **meeting}


def _last_hours(end):
    def ago(minutes):
        return end - timedelta(minutes=minutes)

    for host in range(14):
        yield ago(230 - host / 10), alert("uptime", f"rack-{host} is down", "urgent", group="rack")
    for number in range(3):  # which uses up this source's share of the urgent cards
        yield ago(180 - 20 * number), alert("house", f"Window {number + 1} opened while away", "urgent")
    yield ago(110), alert("house", "Smoke alarm test is overdue", "urgent")
    yield ago(95), alert("house", "Water leak under the sink", "urgent", "https://home.example/kitchen")
    text = "Dad fell down the stairs and we are going to the hospital, please call me now"
    yield ago(60), {"type": "notification", "app": "com.whatsapp", "channel": "Family", "sender": "Anu", "text": text}
    for host in range(6):
        facts = {"disk_used_pct": aura.Fact(88 + host, (40, 70)), "freeBytes": 21_500_000_000, "uptime_s": 912_000}
        yield ago(30 - host), aura.Candidate(kind="DISK_FULL", title=f"host-{host} is low on disk", facts=facts)
