"""The examples in the README and the docs, and a reader who follows them.

| A block marked | Is |
|---|---|
| `console` | Lines of `$ command`, each followed by what it prints. With nothing after it, it need only succeed. |
| `python` | A program. The next block, if it is `text`, is what it prints. |
| `LANGUAGE file=NAME` | A file that the reader saves. |
| `LANGUAGE tested=PATH` | Run by that test file, which sets up what the example needs. |

In output, `...` stands for any text, and spacing does not count. An id or a secret stands for the one that is really
printed, in later commands too. A time of day stands for any, unless the command has a clock of its own. A command that
fails on purpose ends in `# exits N`. `aura serve` stays running, on a free port. A command that connects to another
machine is refused.
"""

import os
import re
import shlex
import signal
import subprocess
import sys
import zipfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs

from programs import Ntfy, free_port
from server_support import eventually, midday_zone

ROOT = Path(__file__).parent.parent
PAGES = ["README.md", *sorted(page.relative_to(ROOT).as_posix() for page in (ROOT / "docs").rglob("*.md"))]

_PORT = "2872"
_PUBLIC_NTFY = "https://ntfy.sh"
_HF_HOME = os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))  # read now, as each test gets a new HOME
_VARYING = r"\b(?:(?:cd|cn|tr)_[0-9a-z]{12}|[0-9a-f]{24,})\b"
_OWN_CLOCK = re.compile(r"aura (replay|demo|read)|--now|python ")
_SHELL_STATE = re.compile(r"(source|cd|export) [^;&|]*")
_CONNECTS = re.compile(r"\b(aura connect|curl|ntfy|apprise) ")
_HOST = re.compile(r"://(?:[^/\s]*@)?([^/:\s'\"]+)")
_NO_KEYRING = re.compile(r"No OS keyring is available.*\n")
# What stands in for a reader's own exports, by suffix.
_EXPORTS = {
    ".ics": "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\nDTSTART:20260507T090000Z\nSUMMARY:Quiz\nEND:VEVENT\nEND:VCALENDAR\n",
    ".txt": "17/05/2026, 09:00 - Mira: Can you send it today?\n",
    ".xml": '<smses count="1"><sms address="Mira" date="1778144400000" type="1" body="Hello" /></smses>',
    ".mbox": "From - Thu May  7 09:00:00 2026\nFrom: a@example.org\nDate: 7 May 2026 09:00 +0000\nSubject: Hi\n\nHi\n",
}


class Block(NamedTuple):
    language: str
    marks: dict
    text: str


def blocks(page):
    found = re.findall(r"^```([\w-]+)(.*?)\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [Block(language, dict(mark.split("=") for mark in marks.split()), text) for language, marks, text in found]


def examples(page, language):
    return [block.text for block in blocks(page) if block.language == language]


def steps(console):
    """Each command of a `console` block, with what it prints."""
    return re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", console, re.MULTILINE)


def steps_tested_elsewhere(page):
    marked = (block.text for block in blocks(page) if block.language == "console" and "tested" in block.marks)
    return steps("".join(marked))


def default_home():
    """Where a reader's commands keep their store."""
    return platformdirs.user_data_path("aura", appauthor=False)


def make_exports(command, folder):
    words = shlex.split(command, comments=True)
    for path in (folder / word.replace("*", "1") for word in words if {"read", "replay", "import"} & set(words)):
        if path.exists():
            continue
        if path.suffix == ".zip":
            with zipfile.ZipFile(path, "w") as archive:
                archive.writestr("chat.txt", _EXPORTS[".txt"])
        elif path.suffix in _EXPORTS:
            path.write_text(_EXPORTS[path.suffix])


class Reader:
    """Types a page's examples into a shell in `folder`, at midday. `swaps` maps its text to what is real here."""

    def __init__(self, folder, swaps=None, env=None):
        self.folder, self.swaps = folder, {_PORT: str(free_port()), **(swaps or {})}
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self._env = os.environ | {"PATH": path, "TZ": midday_zone(), "COLUMNS": "100", "BROWSER": "true"}
        self._env |= {"HF_HOME": _HF_HOME, **(env or {})}
        self._state, self._servers = [], []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for server in self._servers:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGTERM)
            server.wait(60)

    def follow(self, page):
        found = blocks(page)
        for block, after in zip(found, [*found[1:], None], strict=True):
            if "file" in block.marks:
                path = self.folder / block.marks["file"]
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(self.real(block.text), "utf-8")
            elif "tested" in block.marks:
                continue
            elif block.language == "python":
                (self.folder / "example.py").write_text(self.real(block.text), "utf-8")
                is_output = after and after.language == "text" and not after.marks
                self._expect(after.text if is_output else "", self._run("python example.py"), "python example.py")
            elif block.language == "console":
                for command, shown in steps(block.text):
                    self.type(command, shown)

    def type(self, command, shown="", secrets=None):
        """`secrets` maps a prompt, such as `Password:`, to what is typed at it. Only a terminal would show it."""
        if _CONNECTS.search(command):
            hosts = set(_HOST.findall(self.real(command)))
            assert hosts <= {"127.0.0.1"}, f"$ {command}\nwould leave this machine: swap its address, or mark the block"
        make_exports(command, self.folder)
        if _SHELL_STATE.fullmatch(command):
            self._state.append(self.real(command))
        elif re.search(r"\baura serve\b", command):
            self._serve(command, shown)
        else:
            lines, secrets = shown.splitlines(), secrets or {}
            answers = [secrets.get(line, "y") for line in lines if line in secrets or "[y/N] y" in line]
            printed = self._run(command, answer="".join(f"{answer}\n" for answer in answers))
            if shown.strip():
                seen = "\n".join(line for line in lines if line not in secrets)
                self._expect(seen.replace("[y/N] y", "[y/N]"), printed, command)

    def real(self, text):
        return re.sub("|".join(map(re.escape, self.swaps)), lambda found: self.swaps[found[0]], text)

    def _start(self, line, **streams):
        script = "\n".join(["set -e -o pipefail", *self._state, line])
        options = {"cwd": self.folder, "env": self._env, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(["bash", "-c", script], start_new_session=True, **options, **streams)

    def _run(self, command, answer=""):
        process = self._start(self.real(command), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        printed, _ = process.communicate(answer, timeout=900)
        code = re.search(r"# exits (\d+)$", command)
        assert process.returncode == (int(code[1]) if code else 0), f"$ {command}\n{printed}"
        return printed

    def _serve(self, command, shown):
        log = self.folder / f"serve-{len(self._servers)}.log"
        line = re.sub(r"\baura serve\b", f"aura serve --port {self.swaps[_PORT]}", self.real(command.removesuffix("&")))
        with log.open("w") as file:
            self._servers.append(server := self._start(line, stdin=subprocess.DEVNULL, stdout=file))
        eventually(lambda: server.poll() is not None or "Ctrl-C" in log.read_text("utf-8"), 120)
        assert server.poll() is None, log.read_text("utf-8")
        self._expect(shown.strip() or "...", log.read_text("utf-8"), command)

    def _expect(self, shown, printed, command):
        names, pattern = [], ""
        for part in re.split(rf"(\.\.\.|{_VARYING}|\b\d\d:\d\d\b)", shown):
            if part == "...":
                pattern += ".*?"
            elif re.fullmatch(_VARYING, part) and part not in self.swaps:
                names.append(part)
                pattern += f"({re.escape(part[:3])}[0-9a-z]{{12}})" if "_" in part else f"([0-9a-f]{{{len(part)}}})"
            elif re.fullmatch(r"\d\d:\d\d", part) and not _OWN_CLOCK.search(command):
                pattern += r"\d\d:\d\d"
            else:
                pattern += re.escape("".join(self.real(part).split()))
        match = re.fullmatch(pattern, "".join(_NO_KEYRING.sub("", printed).split()))
        assert match, f"$ {command}\n{printed}\nwhere the page has:\n{shown}"
        self.swaps.update(zip(names, match.groups(), strict=True))


@contextmanager
def reader_of(page, folder, swaps=None, env=None):
    """A reader for whom a real ntfy on loopback stands in for the public one, if the page uses that."""
    with ExitStack() as stack:
        swaps = dict(swaps or {})
        if any(_PUBLIC_NTFY in console for console in examples(page, "console")):
            swaps[_PUBLIC_NTFY] = stack.enter_context(Ntfy(folder / ".ntfy")).url
        yield stack.enter_context(Reader(folder, swaps, env))
