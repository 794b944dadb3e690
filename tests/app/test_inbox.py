"""Mail and calendars through `aura connect` and `aura serve`, with each server and Aura killed at random moments."""

import random
import signal
import time
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from aura import ReadOptions
from aura.readers import read_mail
from calendar_support import calendar
from docs_support import Reader, default_home, steps_tested_elsewhere
from inbox_support import PASSWORD, Dovecot, Radicale, alarm, letter, meeting
from programs import Program, aura, aura_json, connect, free_port
from server_support import eventually

PATIENCE_S = 90
NEEDED = "Hi Mira, could you please sign the lease and send it back by 5pm today? Can you confirm?"


@pytest.fixture
def dovecot():
    with closing(Dovecot()) as server:
        yield server


@pytest.fixture
def radicale(tmp_path):
    with closing(Radicale(tmp_path / "radicale")) as server:
        yield server


@pytest.fixture
def unrationed(engine, home):
    """Silent cards pass every gate, so each that is proposed shows, and stays in the outbox."""
    aura_json(home, "config", "comms.names", "Mira Rao, mira@work.example")
    for kind in ("NEEDS_YOU", "EVENT_REMINDER"):
        engine.configure(f"surface.{kind}", "SILENT")


def cards(server, kind):
    return [card for card in server.get("/api/cards") if kind in card["kinds"]]


def call(home, tool, arguments="{}"):
    [result] = aura_json(home, "call", tool, stdin=arguments)
    return result


def chaos(draw, steps, start, other):
    """Takes each step, and soon after some of them kills Aura or the other server. Returns Aura's last run."""
    server = start()
    for step in steps:
        step()
        time.sleep(draw.choice([0.02, 0.6, 1.2]) * draw.random())
        victim = draw.choice(["aura", "other", "both", None, None, None])
        if victim in ("aura", "both"):
            server.stop(signal.SIGKILL)
        if victim in ("other", "both"):
            other.kill()
            time.sleep(draw.random() / 2)
            other.start()
        if victim in ("aura", "both"):
            server = start()
    return server


def test_a_mail_gives_a_card_that_goes_when_it_is_read(serve, engine, home, dovecot):
    dovecot.deliver(letter("history"))
    connect(home, "imap", dovecot.url, secret=PASSWORD)
    dovecot.deliver(letter("new", NEEDED))
    server = serve()
    [card] = eventually(lambda: cards(server, "NEEDS_YOU"), PATIENCE_S)
    assert card["title"] == "Asha Iyer: Lease new"
    dovecot.flag("new", r"\Seen")
    eventually(lambda: not cards(server, "NEEDS_YOU"))
    assert (server.stop(), server.errors) == (0, "")


def remembered(node_type):
    return [node["data"] for node in aura_json(default_home(), "memory", "list", "--type", node_type)]


@pytest.mark.full
def test_the_docs_connect_an_account(tmp_path, dovecot):
    dovecot.deliver(letter("history"))
    swaps = {"imaps://mira@work.example@imap.example.org": dovecot.url, "imap.example.org": "127.0.0.1"}
    with Reader(tmp_path, swaps) as reader:
        for command, shown in steps_tested_elsewhere("docs/connections/mail.md"):
            reader.type(command, shown, {"Password:": PASSWORD})
        eventually(lambda: any(node.get("intent") == "ACTIONABLE" for node in remembered("Conversation")), PATIENCE_S)


@pytest.mark.full
def test_the_docs_follow_a_feed_and_an_account(tmp_path, radicale):
    tomorrow, port = datetime.now(UTC) + timedelta(1), free_port()
    radicale.put("Review", tomorrow)
    (tmp_path / "team.ics").write_text(calendar(meeting("Standup", tomorrow)))
    with Program(["python", "-m", "http.server", "--bind", "127.0.0.1", "--directory", tmp_path, port], port) as web:
        swaps = {"https://calendar.example.org": web.url, "https://mira@dav.example.org": radicale.url}
        with Reader(tmp_path, swaps) as reader:
            for command, shown in steps_tested_elsewhere("docs/connections/calendars.md"):
                reader.type(command, shown, {"Address:": f"{web.url}/team.ics", "Password:": PASSWORD})
            eventually(lambda: {node["title"] for node in remembered("Event")} == {"Review", "Standup"}, PATIENCE_S)


def test_a_private_address_is_no_argument_and_is_never_shown(serve, engine, home, radicale):
    token = "private-0123456789abcdef0123456789abcdef"
    refused = aura(home, "connect", "calendar", f"{radicale.program.url}/{token}/basic.ics", "--yes")
    assert (refused.returncode, "give - in its place" in refused.stderr) == (2, True)
    radicale.request("MKCALENDAR", f"{token}/")
    typed = f"{radicale.url}/mira/{token}/\n{PASSWORD}"
    added = connect(home, "calendar", "-", "--set", "protocol=ics", "--set", "check_every_s=1", secret=typed)
    server = serve()
    radicale.request("DELETE", f"{token}/")
    [row] = eventually(lambda: [row for row in aura_json(home, "connect", "list") if row["error"]], PATIENCE_S)
    assert "404" in row["error"]
    assert token not in f"{added} {row} {server.errors} {aura(home, 'status')} {aura(home, 'connect', 'test')}"


@pytest.mark.parametrize("is_served", [False, True])
def test_a_removed_calendar_takes_its_events_along(serve, engine, home, zone, radicale, is_served):
    def titles():
        return [each["title"] for each in call(home, "calendar.events_today")]

    radicale.put("Dentist", datetime.now(ZoneInfo(zone)) + timedelta(hours=3))
    connect(home, "calendar", radicale.url, secret=PASSWORD)
    server = serve()
    assert titles() == ["Dentist"]
    if not is_served:
        server.stop()
    aura_json(home, "connect", "remove", "calendar")
    assert titles() == []


@pytest.mark.parametrize("seed", [1, 2])
def test_kills_lose_no_mail_and_repeat_no_card(serve, unrationed, home, dovecot, seed):
    def arrive(name):
        dovecot.deliver(*(letter(f"{name}-{n}", "The minutes are attached.") for n in range(20)), flags=[r"\Seen"])
        dovecot.deliver(letter(name, NEEDED))

    draw, names = random.Random(seed), [f"m{number}" for number in range(12)]
    read = draw.sample(names, 4)
    steps = [lambda name=name: arrive(name) for name in names]
    steps += [lambda name=name: dovecot.flag(name, draw.choice([r"\Seen", r"\Answered"])) for name in read]
    connect(home, "imap", dovecot.url, secret=PASSWORD)
    server = chaos(draw, steps, serve, dovecot.program)

    def counted():
        return sum(call(home, "comms.triage_inbox")["counts"].values())

    eventually(lambda: counted() >= 21 * len(names), PATIENCE_S)
    eventually(lambda: len(cards(server, "NEEDS_YOU")) == len(names) - len(read), PATIENCE_S)
    assert counted() == 21 * len(names)
    with dovecot.client() as client:
        unread = client.fetch(client.search(["UNSEEN", "UNANSWERED"]), ["BODY.PEEK[]"]).values()
    options = ReadOptions(tz=UTC)
    wanted = Counter(read_mail([each[b"BODY[]"]], options).id for each in unread)
    assert Counter(own for card in cards(server, "NEEDS_YOU") for own in card["data"]["signal_ids"]) == wanted
    shown = [trace for trace in server.get("/api/traces", limit=1000) if "NEEDS_YOU" in trace["chosen"]]
    assert len(names) - len(read) <= len(shown) <= len(names)


@pytest.mark.parametrize("seed", [1, 2])
def test_kills_lose_no_change_to_a_calendar_and_ring_no_alarm_twice(serve, unrationed, home, zone, radicale, seed):
    draw, held = random.Random(seed), {}
    now = datetime.now(ZoneInfo(zone)).replace(second=0, microsecond=0)

    def change(number):
        title = draw.choice(sorted(held)) if number % 2 and held else f"Meeting{number}"
        if title in held:
            radicale.request("DELETE", f"{held.pop(title)[0]}/{title}.ics")
            if draw.random() < 0.4:
                return
        held[title] = into, start = draw.choice(["work", "home"]), now + timedelta(hours=3, minutes=number)
        radicale.put(title, start, alarm(180 + 2 * number), into=into)  # each is due already, at a time of its own

    connect(home, "calendar", radicale.url, "--set", "check_every_s=1", secret=PASSWORD)
    server = chaos(draw, [lambda number=number: change(number) for number in range(16)], serve, radicale.program)
    wanted = sorted(f"{title} at {start:%H:%M}" for title, (_, start) in held.items())
    eventually(lambda: sorted(card["title"] for card in cards(server, "EVENT_REMINDER")) == wanted, PATIENCE_S)
    assert (
        sorted(f"{each['title']} at {each['start'][11:16]}" for each in call(home, "calendar.events_today")) == wanted
    )
    shown = [trace for trace in server.get("/api/traces", limit=1000) if "EVENT_REMINDER" in trace["chosen"]]
    assert len(wanted) <= len(shown) == len({str(trace["trigger"]) for trace in shown})
