"""The paths that a host gives."""

import os
from pathlib import Path

from aura._api.errors import InputError


def whole(path: str | os.PathLike[str], name: str) -> Path:
    """An empty one is most likely an unset variable, and must not stand for the working folder."""
    if not isinstance(path, str | os.PathLike) or path == "":
        raise InputError(f"`{name}` must be a path, and not an empty one")
    try:
        return Path(path).expanduser().absolute()
    except RuntimeError:
        raise InputError(f"`{name}` begins with a ~ that names no user's home folder") from None
