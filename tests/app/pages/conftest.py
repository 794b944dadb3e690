"""A real Chromium. A test fails if its page asks for anything outside the app, or logs an error."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from server_support import NO_BUS
from support import lacking

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_REFUSED_FORM = "the server responded with a status of 400"

expect.set_options(timeout=20_000)


# Not for the whole session: while Playwright runs, no other test can start an event loop.
@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = next(filter(None, map(shutil.which, _NAMES)), None)
    if program is None:
        lacking("Chromium on the PATH")
    apart = {"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("browser"))}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program,
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
            env=apart | {"DBUS_SESSION_BUS_ADDRESS": NO_BUS, "DBUS_SYSTEM_BUS_ADDRESS": NO_BUS},
        )


@pytest.fixture
def complaints():
    return []


@pytest.fixture
def visit(browser, serve, complaints):
    """Opens a server's link. It asks for `serve` so that the pages close before their servers do."""
    contexts = []

    def visit(server, path="/", *, refusals=False, **options):
        """With `refusals`, the test sends bad forms, whose status Chromium logs."""

        def on_request(request):
            if not request.url.startswith(f"{server.url}/"):
                complaints.append(f"a request for {request.url}")

        def on_console(message):
            if message.type in ("error", "warning") and not (refusals and _REFUSED_FORM in message.text):
                complaints.append(message.text)

        with server.connect() as client:
            root = client.get(server.link).headers["location"]
        contexts.append(context := browser.new_context(base_url=server.url + root, **options))
        context.on("request", on_request)
        context.on("console", on_console)
        context.on("weberror", lambda error: complaints.append(str(error.error)))
        page = context.new_page()
        page.goto(server.link.replace("/?", f"{path}?"))
        return page

    yield visit
    for context in contexts:
        context.close()
    assert complaints == []


@pytest.fixture
def chatty(engine):
    """An engine on the server's store, in another process than the server, that lets every card through."""
    engine.configure("ceiling", 5)
    engine.configure("window_min", 0)
    return engine
