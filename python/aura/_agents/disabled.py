"""The plugins that the person has switched off in one home. It is a plain file, since readers run with no key."""

import os
from collections.abc import Mapping
from pathlib import Path

import msgspec

from aura._api.errors import StoreError

FILE, DRAFT = "plugins-disabled.json", "plugins-disabled.new"
_MOVED = {"aura.readers": "aura_readers", "aura.app.services": "aura_connectors"}  # as the first release wrote them


def read(home: Path | None) -> dict[str, list[str]]:
    """Each one's module, with the names of the agents that it had: it is not imported again to ask."""
    if home is None or not os.path.isfile(path := home / FILE):  # noqa: PTH113 - Path's raises for a closed folder
        return {}
    try:
        found = msgspec.json.decode(path.read_text("utf-8-sig"), type=dict[str, list[str]])
    except (OSError, ValueError, RecursionError, msgspec.DecodeError) as error:
        raise StoreError(f"{path} cannot be read ({error}); delete it, and disable the plugins again") from None
    return {_MOVED.get(module, module): agents for module, agents in found.items()}


def agents(home: Path | None) -> set[str]:
    return {name for names in read(home).values() for name in names}


def write(home: Path, disabled: Mapping[str, list[str]]) -> None:
    if not disabled:
        (home / FILE).unlink(missing_ok=True)
        return
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (draft := home / DRAFT).touch(0o600)
    with draft.open("wb") as file:
        file.write(msgspec.json.encode(disabled) + b"\n")
        file.flush()
        os.fsync(file.fileno())
    draft.replace(home / FILE)
