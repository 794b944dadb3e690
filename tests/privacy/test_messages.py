"""A message's sender, subject and body are shown on cards, and kept nowhere."""

import logging

import aura
from comms_support import ASK, EMERGENCY, MIRA, chat, mail, reply
from privacy import pages
from privacy.markers import SHARING, fields_in, mark
from support import KEY, ZONE, at, cards, replay

NIGHT = 16 * 60  # 01:00


def marked_mail(name, minutes):
    sender = f"{mark(f'{name}.sender')} <{mark(f'{name}.address')}@work.example>"
    fields = {"subject": mark(f"{name}.subject"), "thread": mark(f"{name}.thread")}
    return mail(minutes, f"{ASK} {mark(f'{name}.text')}", sender, **fields)


def marked_chat(name, minutes, text, **fields):
    return chat(minutes, f"{text} {mark(f'{name}.text')}", mark(f"{name}.sender"), **fields)


def shown_fields(name, *fields):
    return {f"{name}.{field}" for field in ("sender", *fields)}


def test_they_are_on_each_sort_of_card_and_in_no_file_table_log_or_export(home, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "aura")
    asked, end = marked_mail("asked", 0), at(days=1)
    signed = f"Here it is.\n{mark('own.name').title()}"
    events = [
        asked,
        reply(asked, 20),
        mail(21, signed, f"{mark('own.address')}@work.example", subject=mark("own.subject"), outgoing=True),
        marked_chat("own", 22, "see the", channel="Studio", outgoing=True),
        marked_chat("emergency", 60, EMERGENCY),
        *(marked_chat("burst", 120 + n / 6, "lol" if n else f"@all {ASK}", channel="Choir") for n in range(20)),
        aura.Email(ts=at(NIGHT - 1), sender=MIRA, subject="A note", text="milk"),
        marked_mail("overnight", NIGHT),
        {"type": "clock", "ts": end},
    ]
    with aura.Engine.open(home, key=KEY, tz=ZONE, simulated=True) as engine:
        shown = cards(replay(events, engine=engine))
        kept = [
            *(list(engine.export(profile, now=end)) for profile in (*SHARING, "raw")),
            engine.memory.export(now=end),
            engine.learning.lessons(now=end),
        ]
        engine.backup(tmp_path / "backup.sqlite", now=end)
        while_open = pages.decrypted(tmp_path)
    assert [(card["kinds"], fields_in(card)) for card in shown] == [
        (["NEEDS_YOU"], shown_fields("asked", "subject", "text")),
        (["NEEDS_YOU"], shown_fields("emergency", "text")),
        (["BATCH_DIGEST"], shown_fields("burst", "text")),
        (["SHOW_BRIEF"], shown_fields("overnight", "subject")),
    ]
    assert b"A mail needs you" in while_open
    assert fields_in(while_open + pages.decrypted(tmp_path)) == fields_in([kept, caplog.text]) == set()


def test_after_a_restart_the_card_has_its_neutral_wording(home):
    with aura.Engine.open(home, key=KEY, tz=ZONE) as engine:
        engine.ingest(marked_mail("asked", 0), now=at())
        assert fields_in(engine.tick(now=at())) == fields_in(engine.pending(now=at())) != set()
    with aura.Engine.open(home, key=KEY) as engine:
        (card,) = engine.pending(now=at(1))
    assert (card.title, fields_in(card)) == ("A mail needs you", set())
    assert card.body == "It came at 09:00. It is to you alone and it asks a question."
