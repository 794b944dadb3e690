import logging
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import NamedTuple

import pytest
from click.testing import CliRunner

import aura
from aura.cli import main
from privacy import markers, pages
from support import KEY, ZONE, at


class Life(NamedTuple):
    """What `markers.live` left behind. Copy `home` before changing it."""

    home: Path
    files_while_open: dict
    pages_while_open: bytes
    log: list
    exports: dict


@pytest.fixture(scope="session")
def life(tmp_path_factory):
    folder, log, logger = tmp_path_factory.mktemp("life"), BufferingHandler(10**6), logging.getLogger("aura")
    level = logger.level
    logger.setLevel(logging.DEBUG)
    logger.addHandler(log)
    try:
        with aura.Engine.open(folder / "home", key=KEY, tz=ZONE, simulated=True) as engine:
            markers.live(engine)
            exports = {name: list(engine.export(name, now=at(days=3))) for name in (*markers.SHARING, "raw")}
            engine.backup(folder / "backup.sqlite", now=at(days=3))
            while_open = pages.files(folder), pages.decrypted(folder)
    finally:
        logger.removeHandler(log)
        logger.setLevel(level)
    return Life(folder / "home", *while_open, [log.format(record) for record in log.buffer], exports)


@pytest.fixture
def command(home):
    """Runs `aura` on `home` in this process."""

    def command(*args):
        return CliRunner(catch_exceptions=False).invoke(main, ["--home", str(home), "--tz", ZONE, *map(str, args)])

    return command
