"""How the program ends: with a message and an exit code, never a traceback."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click
from click.exceptions import Exit, NoArgsIsHelpError

from aura._api.errors import AuditError, AuraError
from aura.cli.output import notice
from aura.cli.text import clean

FAILED_CHECK = 1
BAD_INPUT = 2
_INTERRUPTED = 130  # as shells report SIGINT
_PIPE_CLOSED = 141  # and SIGPIPE


@contextmanager
def plain_endings() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise Exit(_INTERRUPTED) from None
    except BrokenPipeError:
        _drop_unwritten_output()
        raise Exit(_PIPE_CLOSED) from None
    except (AuraError, OSError) as error:
        _drop_unwritten_output()
        notice(f"Error: {_cause(error)}")
        raise Exit(FAILED_CHECK if isinstance(error, AuditError) else BAD_INPUT) from None
    except NoArgsIsHelpError:
        raise
    except click.UsageError as error:  # its message may repeat an argument
        raise click.UsageError(clean(error.format_message()), error.ctx) from None


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror if error.filename is None else f"{error.filename}: {error.strerror}"
    return str(error)


def _drop_unwritten_output() -> None:
    """Python flushes both streams as it exits, and would report a closed pipe or a full disk a second time."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            with suppress(OSError):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
