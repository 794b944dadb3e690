"""What is erased cannot be found in the files, even with the key."""

import shutil
from contextlib import closing
from random import Random

import pytest
import sqlcipher3

import aura
from privacy.markers import candidate, fields_in, mark
from privacy.pages import decrypted
from support import KEY, ZONE, at, idea, query, tick_daily

DAYS, ROWS_A_DAY = 6, 40
END = at(days=DAYS)
RETENTIONS = ("traces", "conversations", "events", "transactions", "health")
# The daily counters go by kind, and the lessons by source and tag too.
OWNERS = ("offer", "held", "scheduled", "candidate")
KINDS = {f"{owner}.kind" for owner in OWNERS}
LABELS = {f"{owner}.{field}" for owner in OWNERS for field in ("source", "tags")}
UNLABELLED = {"source": None, "tags": []}


def row(sort, number):
    return mark(f"{sort}/{number}")


def rows_in(found):
    return {(field.split("/")[0], int(field.split("/")[1])) for field in fields_in(found) if "/" in field}


def time_of(number):
    """Neighbours in a table fall on different days, so that erasing a day thins out every page."""
    return at(days=number % DAYS, minutes=number)


def event(number, padding, known_at):
    title, place = f"{row('event', number)} {'x' * padding}", row("place", number)
    return aura.CalendarEvent(ts=known_at, id=f"e{number}", title=title, location=place, start=time_of(number))


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    """Rows of many sizes, some longer than a page, that grow and shrink after they are written."""
    home, random, numbers = tmp_path_factory.mktemp("stocked") / "home", Random(0), range(DAYS * ROWS_A_DAY)
    with aura.Engine.open(home, key=KEY, tz=ZONE, simulated=True) as engine:
        for number in sorted((n for n in numbers if n // DAYS % 2), key=time_of):
            text, now = row("decision", number), time_of(number)
            body = f"{text} " * random.choice((1, 30, 800))
            offer = candidate("row", lambda _, text=text: text, kind="NOTE", surface="SILENT", body=body, **UNLABELLED)
            card = engine.offer(offer, now=now).card
            engine.tap(card.id, random.choice(("confirm", "dismiss")), now=now)
            engine.correct(card.id, text, now=now)
        for version in range(3):
            engine.ingest([event(n, random.randrange(300), at(version, days=-1)) for n in numbers], now=END)
        for number in numbers[:: ROWS_A_DAY // 4]:
            batch = []
            for n in range(number, number + ROWS_A_DAY // 4):
                ts, payee = time_of(n), row("merchant", n)
                batch.append(aura.Transaction(ts=ts, amount=n + 1, currency="INR", direction="debit", payee=payee))
                batch.append(aura.Notification(ts=ts, app="chat", channel=row("channel", n), sender="Dev", text="lol"))
            engine.ingest(batch, now=END)
        engine.offer(idea(surface="SILENT"), now=END)
    return home


@pytest.fixture
def engine(stocked, home):
    """With old versions of pages in its log."""
    shutil.copytree(stocked, home)
    with aura.Engine.open(home) as opened:
        opened.ingest([event(n, n % 7 * 60, at(10, days=-1)) for n in range(0, DAYS * ROWS_A_DAY, 5)], now=END)
        yield opened


@pytest.fixture
def everything(engine, home):
    rows = rows_in(decrypted(home))
    assert len(rows) == 4.5 * DAYS * ROWS_A_DAY
    return rows


def assert_only_these_are_gone(erased, everything, engine, home, checkpoint):
    assert erased
    assert rows_in(decrypted(home)) == everything - erased
    assert engine.audit.verify(checkpoint).problem is None
    engine.close()
    assert rows_in(decrypted(home)) == everything - erased


def test_the_search_finds_what_only_the_log_or_free_space_still_holds(engine, home):
    for minute, title in enumerate((mark("old.title"), "Quiz")):
        engine.ingest(aura.CalendarEvent(ts=at(minute), id="renamed", title=title, start=at(days=40)), now=END)
    assert "old.title" not in fields_in(engine.memory.export(now=END))
    assert "old.title" in fields_in(decrypted(home))
    engine.close()

    with closing(sqlcipher3.connect(home / "memory.sqlite")) as db:
        db.executescript(f"PRAGMA key = \"x'{KEY.hex()}'\"; PRAGMA secure_delete = OFF; DELETE FROM nodes")
    assert query(home, "SELECT * FROM nodes") == []
    assert "merchant" in {sort for sort, _ in rows_in(decrypted(home))}


def test_deleting_nodes(engine, home, everything):
    checkpoint, nodes = engine.audit.checkpoint(), engine.memory.nodes(now=END)
    picked = [n for n in nodes if n.type in ("Event", "Transaction", "Conversation") and rows_in(n.data)]
    picked = [node for node in picked if min(rows_in(node.data))[1] % 4]
    engine.memory.delete([node.id for node in picked], now=END)
    assert_only_these_are_gone(rows_in([node.data for node in picked]), everything, engine, home, checkpoint)


@pytest.mark.parametrize(
    ("node_type", "sorts"),
    [
        ("Event", {"event", "place"}),
        ("Transaction", {"merchant"}),
        ("Conversation", {"channel"}),
        ("Trace", {"decision"}),
    ],
)
def test_deleting_a_type(engine, home, everything, node_type, sorts):
    checkpoint = engine.audit.checkpoint()
    engine.memory.delete(type=node_type, now=END)
    assert_only_these_are_gone({row for row in everything if row[0] in sorts}, everything, engine, home, checkpoint)


def test_deleting_a_time_range(engine, home, everything):
    checkpoint, since, until = engine.audit.checkpoint(), at(days=1, hours=-3), at(days=4, hours=-3)
    engine.memory.delete(since=since, until=until, now=END)
    erased = {row for row in everything if since <= time_of(row[1]) < until}
    assert_only_these_are_gone(erased, everything, engine, home, checkpoint)


def test_a_time_range_the_wrong_way_round_is_refused(engine):
    with pytest.raises(aura.InputError, match="`since` is after `until`"):
        engine.memory.delete(since=END, until=at(), now=END)


def shorten_retention(engine, now):
    for name in RETENTIONS:
        engine.configure(f"retention.{name}", 7, now=now)


def test_purging(engine, home, everything):
    checkpoint = engine.audit.checkpoint()
    shorten_retention(engine, END)
    engine.memory.purge(now=at(days=11, hours=-3))
    erased = {row for row in everything if time_of(row[1]) < at(days=4, hours=-3)}
    assert_only_these_are_gone(erased, everything, engine, home, checkpoint)


def decide(engine, call, now):
    if call == "tick":
        engine.tick(now=now)
    else:
        engine.offer(idea(surface="SILENT"), now=now)


@pytest.mark.parametrize("call", ["offer", "tick"])
def test_retention_at_midnight_and_then_closing(engine, home, everything, call):
    checkpoint = engine.audit.checkpoint()
    tick_daily(engine, DAYS, 10)
    shorten_retention(engine, at(days=10))
    decide(engine, call, at(days=11, hours=-3))
    engine.close()
    assert rows_in(decrypted(home)) == {row for row in everything if time_of(row[1]) >= at(days=4, hours=-3)}
    with aura.Engine.open(home) as reopened:
        assert reopened.audit.verify(checkpoint).problem is None


def test_a_backup_made_after_retention_has_none_of_it(engine, everything, tmp_path):
    tick_daily(engine, DAYS, 10)
    shorten_retention(engine, at(days=10))
    decide(engine, "offer", at(days=11, hours=-3))
    (tmp_path / "backups").mkdir()
    engine.backup(tmp_path / "backups" / "copy.sqlite", now=at(days=11))
    kept = {row for row in everything if time_of(row[1]) >= at(days=4, hours=-3)}
    assert rows_in(decrypted(tmp_path / "backups")) == kept


@pytest.fixture
def lived(life, home):
    """The store in which every agent has shown its cards, so that names are in traces, cards and actions too."""
    shutil.copytree(life.home, home)
    with aura.Engine.open(home) as opened:
        yield opened


@pytest.mark.parametrize(
    ("node_type", "prefixes"),
    [
        ("Event", ("calendar.",)),
        ("Conversation", ("notification.",)),
        ("Transaction", ("sms.", "transaction.", "refiled.")),
        ("Trace", ("offer.", "held.", "scheduled.", "invalid.", "candidate.")),
    ],
)
def test_deleting_a_type_takes_its_names_out_of_cards_and_traces(lived, home, node_type, prefixes):
    def left():
        return {field for field in fields_in(decrypted(home)) if field.startswith(prefixes)} - KINDS

    checkpoint = lived.audit.checkpoint()
    assert left()
    lived.memory.delete(type=node_type, now=at(days=3))
    lived.tick(now=at(days=3, minutes=1))  # no agent brings it back
    assert left() == set()
    assert lived.audit.verify(checkpoint).problem is None


@pytest.mark.parametrize("way", ["delete", "purge", "offer", "tick"])
def test_only_what_learning_goes_by_outlives_everything_else(lived, home, way):
    checkpoint, later = lived.audit.checkpoint(), at(days=20)
    shorten_retention(lived, at(days=3))
    if way == "delete":
        lived.memory.delete(until=later, now=at(days=3))
    elif way == "purge":
        lived.memory.purge(now=later)
    else:
        for day in range(4, 21):  # retention would wait after one leap
            decide(lived, way, at(days=day))
    assert lived.audit.verify(checkpoint).problem is None
    lived.close()
    assert fields_in(decrypted(home)) <= (KINDS if way == "delete" else KINDS | LABELS)


def test_kinds_go_with_the_counters_and_the_lessons(lived, home):
    later = at(days=20)
    shorten_retention(lived, at(days=3))
    lived.memory.purge(now=later)
    assert "held.kind" in fields_in(lived.memory.export(now=later)["lessons"]) & fields_in(decrypted(home))
    lived.configure("retention.counters", 7, now=later)
    lived.memory.purge(now=later)
    lived.close()
    assert fields_in(decrypted(home)) == set()


def test_a_kind_that_only_a_lesson_names_goes_when_learning_is_reset(lived, home):
    later = at(days=20)
    shorten_retention(lived, at(days=3))
    lived.memory.purge(now=later)
    lived.learning.reset(now=later)
    lived.close()
    assert "held.kind" not in fields_in(decrypted(home))


def call(tool, **arguments):
    return lambda engine, now: engine.call(tool, arguments, now=now)


def delete(node_type):
    return lambda engine, now: engine.memory.delete(type=node_type, now=now)


@pytest.mark.parametrize(
    ("sign", "erase"),
    [
        (b'"weights":{"', delete("User")),
        (b'"weights":{"', call("comms.forget_corrections")),
        (b'"metric":"rating"', delete("HealthSnapshot")),
        (b'"metric":"rating"', call("wellness.calibrate", reset=True)),
    ],
    ids=["corrections deleted", "corrections forgotten", "ratings deleted", "ratings reset"],
)
def test_what_the_person_taught_an_agent_can_be_erased(lived, home, sign, erase):
    assert sign in decrypted(home)
    erase(lived, at(days=3))
    lived.close()
    assert sign not in decrypted(home)
