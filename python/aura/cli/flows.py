"""The sample days that `demo` shows and `bench` times."""

from pathlib import Path

_FOLDER = Path(__file__).parent.parent / "demo"

NOISY_DAY = _FOLDER / "story" / "noisy-day.jsonl"


def title_of(path: Path) -> str:
    return path.stem.replace("-", " ").capitalize()


def sample_flows() -> dict[str, Path]:
    """The three reference flows, by title."""
    return {title_of(path): path for path in sorted(_FOLDER.glob("*.jsonl"))}
