"""Writes the package of `plugins new` from the files in `template`."""

from pathlib import Path
from string import Template

from aura._agents.admission import check_name
from aura._api.errors import InputError

_TEMPLATES = Path(__file__).parent / "template"
_PLACES = {
    "pyproject": "pyproject.toml",
    "readme": "README.md",
    "agent": "$package/__init__.py",
    "scenario": "$package/scenarios/reminder.jsonl",
    "test": "tests/test_$package.py",
}


def write(name: str, folder: Path) -> list[str]:
    """Returns the files' paths within `folder`."""
    check_name(name)
    words = {
        "name": name,
        "package": f"{name}_agent",
        "distribution": f"aura-{name.replace('_', '-')}-agent",
        "kind": f"{name.upper()}_DUE",
        "Class": f"{name.title().replace('_', '')}Agent",
    }
    files = {
        Template(place).substitute(words): Template((_TEMPLATES / f"{part}.txt").read_text("utf-8")).substitute(words)
        for part, place in _PLACES.items()
    }
    if taken := [place for place in files if (folder / place).exists()]:
        raise InputError(f"{folder / taken[0]} already exists; give a new or empty folder")
    for place in files:  # first, so that a folder which cannot be made leaves no half of a package
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
    for place, text in files.items():
        with (folder / place).open("x", encoding="utf-8") as file:
            file.write(text)
    return list(files)
