"""The answer of `model list`."""

from collections.abc import Mapping, Sequence

from aura._models.download import OFFERED
from aura.cli.render.parts import Command, show_commands
from aura.cli.render.screen import Screen


def show_models(
    path: str | None, embeddings: str | None, adapters: Mapping[str, str], errors: Sequence[str], command: Command
) -> None:
    screen = Screen()
    places = {
        "Language model": path or "none, so rationales come from templates",
        "Embeddings": embeddings or "none, so search goes by key words",
        **{f"Adapter for {agent}": folder for agent, folder in adapters.items()},
    }
    for label, place in places.items():
        screen.line([(label.ljust(max(map(len, places)) + 2), "dim"), place])
    for error in errors:
        screen.prose((error, "yellow"), "  ", first=("! ", "bold yellow"))
    screen.blank()
    screen.pairs([((offered.name, "bold"), offered.about) for offered in OFFERED])
    screen.blank()
    show_commands(screen, [(("To download one and use it:", "dim"), command("model", "pull", "NAME"))])
