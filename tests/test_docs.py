"""The docs' Python examples run, and their links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    ("page", "printed"),
    [
        ("README.md", "main is red\n"),
        ("docs/embedding.md", "rerun 412\n7 tests fail. 2\n"),
        ("docs/plugins.md", "The plants are dry\n"),
    ],
)
def test_the_example_prints_what_it_should(page, printed):
    (source,) = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert subprocess.run([sys.executable, "-c", source], stdout=subprocess.PIPE, text=True).stdout == printed


def test_links_lead_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
