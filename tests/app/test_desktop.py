"""The D-Bus source and surface, on a bus of the test's own."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from copy import copy
from pathlib import Path

import pytest

from docs_support import Reader, steps_tested_elsewhere
from programs import Ntfy, Phone, connect
from server_support import NO_BUS, eventually
from support import lacking

if sys.platform != "linux":
    pytest.skip("D-Bus is for Linux", allow_module_level=True)

from dbus_fast import Message, MessageType, Variant
from dbus_fast.aio import MessageBus

NAME, PATH = "org.freedesktop.Notifications", "/org/freedesktop/Notifications"
GLIB = "org.gtk.Notifications"
DCONF = Path("/usr/libexec/dconf-service")
CONFIG = """<busconfig><type>session</type><listen>{}</listen><auth>EXTERNAL</auth><policy context="default">
<allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/></policy></busconfig>"""


@contextmanager
def private_bus(folder):
    (config := Path(folder) / "bus.conf").write_text(CONFIG.format(f"unix:path={folder}/bus"))
    line = ["dbus-daemon", f"--config-file={config}", "--nofork", "--print-address"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as daemon:
        try:
            assert daemon.stdout.readline()
            yield
        finally:
            daemon.terminate()


class Desktop:
    """Plays the notification service, and other programs that use it."""

    def __init__(self, folder):
        self.folder, self.address = folder, f"unix:path={folder}/bus"
        self.env = {"DBUS_SESSION_BUS_ADDRESS": self.address}
        self.abilities, self.shown, self.closed = ["actions", "body", "body-markup"], [], []
        self.replaced, self.hints, self.name, self.properties, self.asked = [], [], "plain", {}, 0
        self.loop, self.endings = asyncio.new_event_loop(), []
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

    def run(self, work):
        async def wait():
            return await work()

        return asyncio.run_coroutine_threadsafe(wait(), self.loop).result(20)

    def connect(self):
        async def connect():
            bus = await MessageBus(self.address).connect()
            # Each bus ends under its connections, which asyncio would report.
            self.endings.append(asyncio.gather(bus.wait_for_disconnect(), return_exceptions=True))
            return bus

        return self.run(connect)

    def start(self):
        self.service, self.program = self.connect(), self.connect()
        self.service.add_message_handler(self.answer)
        self.run(lambda: self.service.request_name(NAME))
        self.run(lambda: self.service.request_name(GLIB))

    def answer(self, call):
        if call.message_type is not MessageType.METHOD_CALL:
            return None
        if call.member == "GetCapabilities":
            return Message.new_method_return(call, "as", [self.abilities])
        if call.member == "GetServerInformation":
            self.asked += 1
            return Message.new_method_return(call, "ssss", [self.name, "", "1", "1.2"])
        if call.member == "GetAll":
            if call.body[0] not in self.properties:
                return Message.new_error(call, "org.freedesktop.DBus.Error.UnknownInterface", "")
            return Message.new_method_return(call, "a{sv}", [self.properties[call.body[0]]])
        if call.interface == GLIB:
            return Message.new_method_return(call)
        if call.member == "CloseNotification":
            self.closed += call.body
            return Message.new_method_return(call)
        self.shown.append(dict(zip(["app", "_", "_", "title", "body", "actions", "_", "ms"], call.body, strict=True)))
        self.replaced.append(call.body[1])
        self.hints.append({name: hint.value for name, hint in call.body[6].items()})
        return Message.new_method_return(call, "u", [call.body[1] or len(self.shown)])

    def click(self, number, action, by=None):
        signal = Message.new_signal(PATH, NAME, "ActionInvoked", "us", [number, action])
        self.run(lambda: (by or self.service).send(signal))

    def close(self, number, reason):
        self.run(
            lambda: self.service.send(Message.new_signal(PATH, NAME, "NotificationClosed", "uu", [number, reason]))
        )

    def set_quiet(self, is_on):
        """Turns do-not-disturb on or off, as the desktop that it plays does."""
        if self.name == "gnome-shell":
            line = ["gsettings", "set", "org.gnome.desktop.notifications", "show-banners", str(not is_on).lower()]
            subprocess.run(line, env=os.environ | self.env, check=True)
            return
        interface, name = ("org.dunstproject.cmd0", "paused") if self.name == "dunst" else (NAME, "Inhibited")
        self.properties[interface] = {name: Variant("b", is_on)}
        change = [interface, self.properties[interface], []]
        signal = Message.new_signal(PATH, "org.freedesktop.DBus.Properties", "PropertiesChanged", "sa{sv}as", change)
        self.run(lambda: self.service.send(signal))

    def glib(self, member, name, **fields):
        body = ["org.gnome.Geary", name, *([{key: Variant("s", fields[key]) for key in fields}] if fields else [])]
        call = Message(GLIB, "/org/gtk/Notifications", GLIB, member, signature="ssa{sv}" if fields else "ss", body=body)
        self.run(lambda: self.program.call(call))

    def notify(self, title, body, hints=None, by=None, app="Chat", replaces=0):
        arguments = [app, replaces, "", title, body, [], hints or {}, -1]
        call = Message(NAME, PATH, NAME, "Notify", signature="susssasa{sv}i", body=arguments)
        assert self.run(lambda: (by or self.program).call(call)).message_type is MessageType.METHOD_RETURN

    def notify_until_heard(self, heard, text):
        def is_heard():
            self.notify("Ready", text)
            return any(signal["text"] == text for signal in heard())

        eventually(is_heard)


@pytest.fixture
def idle_desktop():
    if not shutil.which("dbus-daemon"):
        lacking("dbus-daemon")
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        desktop = Desktop(folder)
        yield desktop
        desktop.run(lambda: asyncio.gather(*desktop.endings))
        desktop.loop.call_soon_threadsafe(desktop.loop.stop)


@pytest.fixture
def desktop(idle_desktop):
    with private_bus(idle_desktop.folder):
        idle_desktop.start()
        yield idle_desktop


@pytest.fixture(params=["Plasma", "dunst", "gnome-shell"])
def quiet_desktop(desktop, request):
    """One that is in do-not-disturb. GNOME's setting is kept by the real dconf."""
    desktop.name = request.param
    desktop.env["XDG_RUNTIME_DIR"] = desktop.folder
    with ExitStack() as stack:
        if desktop.name == "gnome-shell":
            if not (shutil.which("gsettings") and DCONF.exists()):
                lacking("gsettings and dconf-service")
            dconf = stack.enter_context(subprocess.Popen([DCONF], env=os.environ | desktop.env))
            stack.callback(dconf.terminate)
            names = Message("org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus", "ListNames")
            eventually(lambda: "ca.desrt.dconf" in desktop.run(lambda: desktop.program.call(copy(names))).body[0])
        desktop.set_quiet(True)
        yield desktop


def taps(engine):
    return [record.taps for record in engine.review.cards()]


@pytest.mark.full
def test_the_docs_put_a_card_on_the_desktop(desktop, tmp_path):
    with Reader(tmp_path, env=desktop.env | {"DBUS_SYSTEM_BUS_ADDRESS": NO_BUS}) as reader:
        for step in steps_tested_elsewhere("docs/connections/desktop.md"):
            reader.type(*step)
        [shown] = eventually(lambda: desktop.shown)
    assert (shown["title"], shown["actions"][1::2]) == ("The backup failed", ["Useful", "Dismiss"])


def test_a_repeat_changes_the_notification_and_resolving_closes_it(desktop, serve):
    server = serve(env=desktop.env)
    server.offer(topic="main", url="https://example.org/7")
    eventually(lambda: desktop.shown)
    server.offer(topic="main", title="main is still red")
    eventually(lambda: desktop.replaced == [0, 1])
    assert desktop.shown[1]["title"] == "main is still red"
    assert desktop.shown[1]["body"].endswith("\nhttps://example.org/7")
    server.post("/api/resolve", {"topic": "main"})
    eventually(lambda: desktop.closed == [1])


@pytest.mark.parametrize("how", ["on the page", "by another process", "by a restore"])
def test_an_erased_card_leaves_the_desktop(desktop, serve, engine, tmp_path, how):
    engine.backup(tmp_path / "empty")
    server = serve(env=desktop.env)
    server.offer()
    eventually(lambda: desktop.shown and not engine.pending())
    if how == "on the page":
        server.client.post("/memory", data={"do": "erase", "type": "Trace"}).raise_for_status()
    elif how == "by another process":
        engine.memory.delete(type="Trace")
    else:
        engine.restore(tmp_path / "empty")
    eventually(lambda: desktop.closed == [1])


def test_a_card_is_shown_as_text_and_its_buttons_work(desktop, serve, engine):
    engine.configure("window_min", 0)
    server = serve(env=desktop.env)
    server.offer("QUIET", surface="SILENT")
    server.offer(title="<b>main</b>\nis\x00red", body='<a href="x">R&D</a>\x1b\nnext')
    server.offer("ASK", action={"name": "RERUN"})
    plain, ask = eventually(lambda: len(desktop.shown) == 2 and desktop.shown)
    assert (plain["title"], plain["body"]) == ("<b>main</b> is red", '&lt;a href="x"&gt;R&amp;D&lt;/a&gt; \nnext')
    assert plain["actions"] == ["useful", "Useful", "dismiss", "Dismiss"]
    assert ask["actions"] == ["confirm", "Confirm", *plain["actions"]]
    assert 570_000 < ask["ms"] <= 600_000
    eventually(lambda: [card["kinds"] for card in server.get("/api/cards")] == [["QUIET"]])

    desktop.click(2, "dismiss", by=desktop.program)  # only the desktop's word counts
    for number, action in [(7, "useful"), (1, "default"), (1, "dismiss"), (2, "confirm")]:
        desktop.click(number, action)
    eventually(lambda: taps(engine)[2])
    assert taps(engine) == [(), ("dismiss",), ("confirm",)]
    assert (server.stop(), server.errors) == (0, "")


def test_a_card_that_do_not_disturb_hides_waits_and_is_shown_after_it_if_still_good(quiet_desktop, serve, engine):
    desktop = quiet_desktop
    engine.configure("window_min", 0)
    server = serve(env=desktop.env)
    server.offer("DISK", topic="disk", title="disk is full")
    seen = server.offer("SEEN", title="seen on the page")
    waiting = server.offer(topic="main")
    eventually(lambda: desktop.asked >= 3)
    server.offer(topic="main", title="main is still red")
    server.post("/api/resolve", {"topic": "disk"})
    server.post(f"/api/cards/{seen['id']}/ack")
    time.sleep(1)
    assert (desktop.shown, [card["id"] for card in server.get("/api/cards")]) == ([], [waiting["id"]])
    desktop.set_quiet(False)
    eventually(lambda: server.get("/api/cards") == [])
    assert [(shown["title"], replaced) for shown, replaced in zip(desktop.shown, desktop.replaced, strict=True)] == [
        ("main is still red", 0)
    ]


def offer_from_a_script(home, title):
    line = [sys.executable, "-m", "aura", "--home", home, "offer", title.upper(), title, "--priority", "high"]
    subprocess.run(line, check=True, capture_output=True)


def test_a_scripts_card_is_shown_once_and_only_by_a_server_that_was_running(desktop, serve, engine, home):
    engine.configure("window_min", 0)
    offer_from_a_script(home, "before")
    server = serve(env=desktop.env)
    offer_from_a_script(home, "meanwhile")
    eventually(lambda: desktop.shown)
    desktop.close(1, reason=1)  # it timed out, which is no answer
    engine.configure("ceiling", 5)
    server.offer(title="last")
    eventually(lambda: len(desktop.shown) > 1)
    assert [shown["title"] for shown in desktop.shown] == ["meanwhile", "last"]


def test_a_scripts_card_waits_out_do_not_disturb_unless_it_is_answered(desktop, serve, engine, home):
    engine.configure("window_min", 0)
    desktop.set_quiet(True)
    serve(env=desktop.env)
    for title in ("answered", "waiting"):
        offer_from_a_script(home, title)
    eventually(lambda: desktop.asked >= 2)
    engine.tap(engine.review.cards()[0].card.id, "useful")
    desktop.set_quiet(False)
    assert [shown["title"] for shown in eventually(lambda: desktop.shown)] == ["waiting"]


@pytest.mark.parametrize("taker", ["client", "page", pytest.param("phone", marks=pytest.mark.full)])
def test_a_scripts_card_that_reached_the_person_does_not_ring_after_do_not_disturb(
    desktop, serve, engine, home, tmp_path, taker
):
    engine.configure("window_min", 0)
    desktop.set_quiet(True)
    with ExitStack() as stack:
        if taker == "phone":
            topic = f"{stack.enter_context(Ntfy(tmp_path / 'ntfy')).url}/phone"
            connect(home, "ntfy", topic)
            phone = stack.enter_context(closing(Phone(topic)))
        server = serve(env=desktop.env)
        offer_from_a_script(home, "taken")
        eventually(lambda: desktop.asked)
        if taker == "phone":
            phone.wait_for(title="taken")
            time.sleep(0.5)  # the phone has it just before the server hears so
        elif taker == "page":
            assert "taken" in server.connect().get(server.link, follow_redirects=True).text
        else:
            server.post(f"/api/cards/{engine.review.cards()[0].card.id}/ack")
        desktop.set_quiet(False)
        time.sleep(1)
        offer_from_a_script(home, "last")
        eventually(lambda: desktop.shown)
    assert [shown["title"] for shown in desktop.shown] == ["last"]


@pytest.mark.full
def test_a_card_is_shown_once_however_quickly_the_phone_takes_it(desktop, serve, engine, home, tmp_path):
    engine.configure("window_min", 0)
    with Ntfy(tmp_path / "ntfy") as ntfy:
        connect(home, "ntfy", f"{ntfy.url}/phone")
        server = serve(env=desktop.env)
        for title in "ABC":
            server.offer(title, title=title)
            eventually(lambda title=title: title in [shown["title"] for shown in desktop.shown])
            eventually(lambda: server.get("/api/cards") == [])
        engine.configure("ceiling", 5)
        time.sleep(1.5)
    assert [shown["title"] for shown in desktop.shown] == [*"ABC"]


def test_an_urgent_card_goes_through_do_not_disturb_once(quiet_desktop, serve):
    desktop = quiet_desktop
    server = serve(env=desktop.env)
    card = server.offer(priority="urgent")
    eventually(lambda: desktop.hints)
    if desktop.name == "dunst":  # which keeps even these back
        time.sleep(0.5)
        assert server.get("/api/cards") == [card]
        desktop.set_quiet(False)
    eventually(lambda: server.get("/api/cards") == [])
    assert [hints["urgency"] for hints in desktop.hints] == [2]


def test_a_card_that_runs_out_during_do_not_disturb_gives_its_token_back(desktop, serve, engine):
    engine.configure("confirm_timeout_s", 2)
    desktop.set_quiet(True)
    server = serve(env=desktop.env)
    server.offer("ASK", action={"name": "RERUN"})
    eventually(lambda: engine.review.cards()[0].undelivered)
    desktop.set_quiet(False)
    time.sleep(1)
    assert (desktop.shown, server.get("/api/budget")["tokens"]) == ([], 3)


def test_a_notification_closes_once_it_is_answered_elsewhere_or_too_late_to_confirm(desktop, serve, engine):
    engine.configure("window_min", 0)
    engine.configure("confirm_timeout_s", 3)
    server = serve(env=desktop.env)
    server.offer("STAYS")
    card = server.offer()
    server.offer("ASK", action={"name": "RERUN"})
    eventually(lambda: len(desktop.shown) == 3)
    engine.tap(card["id"], "useful")
    assert eventually(lambda: len(desktop.closed) == 2 and sorted(desktop.closed)) == [2, 3]


def test_only_the_persons_own_closing_is_a_dismissal(desktop, serve, engine):
    engine.configure("window_min", 0)
    server = serve(env=desktop.env)
    for kind in ("EXPIRES", "USEFUL", "CLOSED"):
        server.offer(kind)
    eventually(lambda: len(desktop.shown) == 3)
    desktop.close(1, reason=1)
    desktop.click(2, "useful")
    desktop.close(2, reason=2)  # as desktops do after a button
    desktop.close(3, reason=2)
    eventually(lambda: taps(engine)[2])
    assert taps(engine) == [(), ("useful",), ("dismiss",)]


@pytest.mark.parametrize("name", ["Plasma", "dunst"])
def test_plasma_gets_the_desktop_entry_that_its_history_needs(desktop, serve, name):
    desktop.name = name
    serve(env=desktop.env).offer()
    (hints,) = eventually(lambda: desktop.hints)
    entries = {path.stem: path.read_text() for path in Path(os.environ["XDG_DATA_HOME"]).glob("applications/*.desktop")}
    assert {stem: "\nName=Aura\n" in text for stem, text in entries.items()} == (
        {hints["desktop-entry"]: True} if name == "Plasma" else {}
    )


def test_a_plain_desktop_gets_plain_text_and_says_where_to_confirm(desktop, serve, engine):
    engine.configure("window_min", 0)
    desktop.abilities = ["body"]
    server = serve(env=desktop.env)
    server.offer(body="<b>R&D</b>")
    server.offer("ASK", action={"name": "RERUN"})
    plain, ask = eventually(lambda: len(desktop.shown) == 2 and desktop.shown)
    assert (plain["body"], plain["actions"]) == ("<b>R&D</b>", [])
    assert ask["body"] == "Confirm: Rerun\nConfirm it on Aura's page."
    eventually(lambda: server.get("/api/cards") == [])
    assert (server.stop(), desktop.closed) == (0, [1, 2])


def test_a_card_waits_for_a_desktop_that_is_not_there_yet(idle_desktop, serve):
    with private_bus(idle_desktop.folder):
        server = serve(env=idle_desktop.env)
        card = server.offer()
        assert "ServiceUnknown" in eventually(lambda: server.errors)
        assert server.get("/api/cards") == [card]
        idle_desktop.start()
        eventually(lambda: server.get("/api/cards") == [])
        assert len(idle_desktop.shown) == 1


def test_others_notifications_are_signals_with_no_channel_to_mute(desktop, serve, heard):
    server = serve("--source", "notifications", env=desktop.env | heard.env)
    desktop.notify_until_heard(heard, "ready")
    server.offer()
    eventually(lambda: desktop.shown[-1]["app"] == "Aura")
    shell = desktop.connect()
    desktop.notify("Volume", "", {"value": Variant("i", 40)})
    desktop.notify("Study group", "<b>Dev</b>: 1 &lt; 2 <3")
    desktop.notify("Study group", "<b>Dev</b>: 1 &lt; 2 <3", by=shell)  # as GNOME passes it on
    for title, body in [("Study group", "ok"), ("Study group", "ok"), ("Done", "")]:
        desktop.notify(title, body)
    eventually(lambda: heard()[-1]["text"] == "Done")
    signals = [signal for signal in heard() if signal["text"] != "ready"]
    assert [(signal["sender"], signal["text"]) for signal in signals] == [
        ("Study group", "Dev: 1 < 2 <3"),
        ("Study group", "ok"),
        ("Study group", "ok"),
        ("Chat", "Done"),
    ]
    assert [signal for signal in signals if "channel" in signal] == []
    assert (server.stop(), server.errors) == (0, "")


def test_glib_programs_and_sites_are_heard_and_updates_and_mirrored_cards_are_not(desktop, serve, heard):
    server = serve("--source", "notifications", env=desktop.env | heard.env)
    desktop.notify_until_heard(heard, "ready")
    server.offer(body="7 tests fail")
    desktop.notify("main is red", "7 tests fail", app="KDE Connect")
    desktop.notify("main is red", "I will look", app="Mail")
    desktop.notify("Copying", "50%", replaces=4)
    desktop.glib("AddNotification", "mail", title="Mira", body="a <b> is text here")
    desktop.glib("AddNotification", "mail", title="Mira", body="an update")
    desktop.glib("RemoveNotification", "mail")
    desktop.glib("AddNotification", "mail", title="Dev", body="lunch?")
    desktop.notify("Ana", "web.whatsapp.com\n\none\n\ntwo", app="Google Chrome")
    linked = '<a href="https://app.slack.com/">app.slack.com</a>\n\nR&amp;D'
    desktop.notify("Ben", linked, {"desktop-entry": Variant("s", "chromium-browser")}, app="")
    desktop.notify("Cy", "example.org", {"x-kde-origin-name": Variant("s", "discord.com")}, app="Brave")
    desktop.notify("Di", "example.org\n\nis down")
    eventually(lambda: heard()[-1]["sender"] == "Di")
    assert [(signal["app"], signal["sender"], signal["text"]) for signal in heard() if signal["text"] != "ready"] == [
        ("Mail", "main is red", "I will look"),
        ("org.gnome.Geary", "Mira", "a <b> is text here"),
        ("org.gnome.Geary", "Dev", "lunch?"),
        ("web.whatsapp.com", "Ana", "one\n\ntwo"),
        ("app.slack.com", "Ben", "R&D"),
        ("discord.com", "Cy", "example.org"),
        ("Chat", "Di", "example.org\n\nis down"),
    ]


def test_notifications_are_not_read_unless_asked_for(desktop, serve, heard):
    server = serve(env=desktop.env | heard.env)
    server.offer()
    eventually(lambda: desktop.shown)
    desktop.notify("Study group", "private")
    assert (server.stop(), heard()) == (0, [])


def test_both_come_back_after_the_session_restarts(idle_desktop, serve, heard):
    with private_bus(idle_desktop.folder):
        idle_desktop.start()
        server = serve("--source", "notifications", env=idle_desktop.env | heard.env)
        idle_desktop.notify_until_heard(heard, "before")
    with private_bus(idle_desktop.folder):
        idle_desktop.start()
        idle_desktop.notify_until_heard(heard, "after")
        server.offer()
        eventually(lambda: idle_desktop.shown[-1]["app"] == "Aura")
    assert "the desktop session has ended" in server.errors
