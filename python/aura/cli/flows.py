"""The sample flows that `demo` shows and `bench` times."""

from pathlib import Path

_FOLDER = Path(__file__).parent.parent / "demo"


def sample_flows() -> dict[str, Path]:
    """By title, which comes from the file's name."""
    return {path.stem.replace("-", " ").capitalize(): path for path in sorted(_FOLDER.glob("*.jsonl"))}
