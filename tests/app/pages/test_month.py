"""The page that `aura replay --html` writes, in a browser."""

import json
import subprocess
import sys

import pytest
from axe_playwright_python.sync_playwright import Axe

from aura.cli.flows import NOISY_DAY

pytestmark = pytest.mark.full

MARKUP = '</bdi><img src="/x" onerror="document.title=1"><script>document.title=1</script>' + "W" * 60


@pytest.mark.parametrize(("width", "scheme"), [(320, "dark"), (1280, "light")])
def test_the_page_is_accessible_loads_nothing_and_keeps_text_as_text(browser, tmp_path, width, scheme):
    alert = {"type": "candidate", "ts": "2026-05-13T12:00+05:30", "kind": "K", "title": MARKUP, "body": MARKUP}
    (events := tmp_path / "events.jsonl").write_text(json.dumps(alert | {"source": "<b>nas</b>", "value": 1}))
    file = tmp_path / "month.html"
    subprocess.run([sys.executable, "-m", "aura", "replay", NOISY_DAY, events, "--html", file], check=True)
    with browser.new_context(viewport={"width": width, "height": 700}, color_scheme=scheme) as context:
        requests = []
        context.on("request", lambda request: requests.append(request.url))
        page = context.new_page()
        page.goto(file.as_uri())
        assert not page.get_by_text("Water under the kitchen sink").is_visible()
        for day in ("Mon 11", "Wed 13"):
            page.locator("summary", has_text=day).press("Enter")
        assert page.get_by_text("Water under the kitchen sink").is_visible()
        assert page.get_by_text(MARKUP, exact=True).count() == 2
        assert (page.locator("img, script, b").count(), requests) == (0, [file.as_uri()])
        found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False})
        assert found.violations_count == 0, found.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
