"""Aura's four built-in agents. They use only the names that `aura` makes public."""

from pathlib import Path

# An editable install leaves a copy of this package in python/; load the agents from the live folder.
_here = Path(__file__).parent
_live = _here.parent.parent / "plugins" / "aura_agents"
if _here.parent.name == "python" and _live.is_dir():
    __path__ = [str(_live)]
