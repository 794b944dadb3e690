"""The answers of `backup`, `restore`, `key rotate` and `wipe`. Paths are unwrapped, to be copied."""

from pathlib import Path

from aura.cli.render.parts import Command, show_commands
from aura.cli.render.screen import Screen


def show_backup(file: Path, key_source: str, command: Command) -> None:
    screen = Screen()
    screen.line([("Backed up", "bold"), f" to {file}"])
    if key_source != "kept":
        screen.prose(f"It is encrypted under the key that is now in {key_source}, and is unreadable without it.")
        return
    screen.prose(
        "It is encrypted under the store's key, which Aura keeps. After `key rotate`, `wipe` or the loss of this "
        "device it is unreadable, unless you have saved that key elsewhere."
    )
    show_commands(screen, [(("To see the key:", "dim"), command("key", "show"))])


def show_restored(file: Path, store: Path) -> None:
    screen = Screen()
    screen.line([("Restored", "bold"), f" {file} to {store}"])
    screen.prose("Checkpoints that were made after the backup no longer verify.")


def show_rotated(*, is_kept: bool) -> None:
    screen = Screen()
    kept = "Aura keeps it in place of the old one."
    screen.prose([("The store has a new key.", "bold"), " ", kept if is_kept else "Set AURA_KEY to it from now on."])
    screen.prose("A backup that was made under the old key still needs that one, as AURA_BACKUP_KEY. Make a new one.")


def show_wiped(home: Path) -> None:
    Screen().line([("Wiped", "bold"), f" the store in {home}"])
