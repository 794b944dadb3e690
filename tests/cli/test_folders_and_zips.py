import io
import json
import os
import random
import sys
import zipfile
from datetime import UTC

import pytest

import aura
from aura._importer import find_exports, spool, unknown, walk, zips

CHAT = "17/04/2026, 21:05 - Mira: one\n"
AMBIGUOUS = "07/05/2026, 09:00 - Asha: hello\n07/05/2026, 09:01 - Ravi: hi\n"
PHOTO = b"\xff\xd8\xff\xe0"


def event(name, minute=0):
    return json.dumps({"type": "custom", "ts": f"2026-05-07T09:{minute:02}:00Z", "name": name, "data": None})


def zipped(members, method=zipfile.ZIP_DEFLATED, *, encrypted=False):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
        for member in archive.infolist():
            member.flag_bits |= encrypted
    return content.getvalue()


def write(folder, members):
    for name, data in members.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder


@pytest.fixture(params=["folder", "zip", "piped zip"])
def read_tree(request, run, tmp_path, monkeypatch):
    """Reads the same files as a folder, as a zip and as a zip on standard input. Each is called `all`."""

    def read_tree(members, *options, code=0):
        monkeypatch.chdir(tmp_path)
        if request.param == "piped zip":
            shown = run("read", "-", *options, input=zipped(members), code=code)
            shown.err = shown.err.replace("standard input", "all")
            return shown
        write(tmp_path / "all", members) if request.param == "folder" else write(tmp_path, {"all": zipped(members)})
        return run("read", "all", *options, code=code)

    return read_tree


def test_a_takeout_is_read_and_what_is_left_is_accounted_for(read_tree):
    shown = read_tree(
        {
            "Takeout/late": event("late", 9),
            "Takeout/Drive/old.zip": zipped({"a/b/early.bin": event("early"), "again": event("late", 9)}),
            "Takeout/Drive/locked.zip": zipped({"x": event("locked")}, encrypted=True),
            "Takeout/Drive/bank.xlsx": zipped({"[Content_Types].xml": "<Types/>", "_rels/.rels": "", "x": event("x")}),
            "Takeout/Drive/slack.json": '[{"type": "message", "ts": "1.5"}]',
            "Takeout/.DS_Store": "litter",
            "__MACOSX/Takeout/._late": "litter",
            **{f"Takeout/Photos/{serial}.jpg": PHOTO for serial in range(8)},
        }
    )
    assert [value["name"] for value in shown.values] == ["early", "late"]
    assert shown.err.splitlines() == [
        "all/Takeout/Drive/old.zip/a/b/early.bin (events): 1 custom event",
        "all/Takeout/Drive/old.zip/again (events): 1 custom event",
        "all/Takeout/late (events): 1 custom event",
        "all/Takeout/Drive/bank.xlsx is skipped: an office document; save a bank statement as CSV",
        f"all/Takeout/Drive/locked.zip/x is skipped: {unknown.ENCRYPTED}",
        "all/Takeout/Drive/slack.json is skipped: unknown format",
        "all: 8 files are skipped (a picture, a sound or a video)",
        *(f"  all/Takeout/Photos/{serial}.jpg" for serial in range(5)),
        "  and 3 more",
        "1 repeated event left out",
    ]


def test_many_files_of_one_format_take_one_line(read_tree):
    shown = read_tree({f"{minute}.json": event("e", minute) for minute in range(30)})
    assert (len(shown.values), shown.err) == (30, "all, 30 files (events): 30 custom events\n")


def test_one_bad_file_fails_the_command_but_costs_no_other(read_tree):
    shown = read_tree({"a/chat": AMBIGUOUS, "b/cut.zip": zipped({"x": CHAT})[:-30], "c": event("kept")}, code=2)
    assert shown.value["name"] == "kept"
    assert "all/b/cut.zip is skipped: the zip is damaged" in shown.err
    assert any(line.startswith("all/a/chat: ") and "--date-order" in line for line in shown.err.splitlines())


def test_many_refused_files_are_counted(read_tree):
    shown = read_tree({f"chat {serial}": AMBIGUOUS for serial in range(7)}, code=2)
    assert (shown.err.count("is ambiguous"), "and 2 more files could not be read" in shown.err) == (5, True)


def test_nothing_readable_is_an_error(read_tree):
    shown = read_tree({"notes.txt": "dear diary", "sms.zip": b"SSEF\x01"}, code=2)
    assert "sms.zip is skipped: encrypted" in shown.err
    assert shown.err.endswith("Error: all holds no file that can be read\n")


def test_a_part_of_a_takeout_may_hold_nothing_to_read_but_a_locked_zip_fails(run, tmp_path):
    parts = {"1": {"x": event("kept")}, "2": {"photo": PHOTO}, "locked": {"x": CHAT}}
    write(tmp_path, {name: zipped(members, encrypted=name == "locked") for name, members in parts.items()})
    assert run("read", tmp_path / "1", tmp_path / "2").value["name"] == "kept"
    assert run("read", tmp_path / "1", tmp_path / "locked", code=2).value["name"] == "kept"


def test_a_reader_sees_neighbours_and_may_claim_a_folder(read_tree, monkeypatch):
    class Diary:
        name = "diary"

        def recognises(self, path, head):
            return path.is_dir() and "cover" in [entry.name for entry in path.iterdir()]

        def read(self, path, options):
            for page in path.iterdir():
                with page.open("rb") as stream:
                    stream.seek(2)
                    data = [page.parent.name, stream.read().decode(), options.currency, options.me]
                yield aura.Custom(ts="2026-05-07T09:00Z", name=page.name, data=data)

    monkeypatch.setattr(walk, "find_readers", lambda home: [Diary()])
    members = {"shelf/2026/page": "- two", "shelf/2026/cover": "- one"}
    shown = read_tree(members, "--currency", "eur", "--me", "Mira", "--me", "m@example.org")
    assert [(value["name"], value["data"]) for value in shown.values] == [
        (name, ["2026", text, "EUR", ["Mira", "m@example.org"]]) for name, text in (("cover", "one"), ("page", "two"))
    ]


@pytest.mark.parametrize(("option", "value"), [("--currency", "rupees"), ("--me", " ")])
def test_a_bad_hint_is_refused(run, option, value):
    assert option in run("read", "-", option, value, input=CHAT, code=2).err


def nested(depth):
    return zipped({"in": nested(depth - 1)}) if depth else event("deep")


def with_a_changed_byte():
    return zipped({"x": event("abc")}, zipfile.ZIP_STORED).replace(b"abc", b"abd")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: zipped({"x": CHAT}, encrypted=True), "encrypted"),
        (lambda: zipped({"x": CHAT})[:-30], "damaged"),
        (with_a_changed_byte, "damaged"),
        (lambda: zipped({"x": CHAT}, zipfile.ZIP_BZIP2), "unusual method"),
        (lambda: zipped({}), "no files"),
        (lambda: zipped({"x": "\n" * 2**21}), "over 200 times its size"),
        (lambda: zipped({f"{serial}": zipped({"x": " " * 600_000}) for serial in range(2)}), "over 200 times"),
        (lambda: zipped({f"{serial}": "" for serial in range(11)}), "over 10 files"),
        (lambda: nested(4), "nested over 3 deep"),
    ],
)
def test_a_zip_that_cannot_be_read_is_named_with_the_cause(run, monkeypatch, make, cause):
    monkeypatch.setattr(zips, "ALWAYS_ALLOWED_BYTES", 2**20)
    monkeypatch.setattr(zips, "MOST_MEMBERS", 10)
    shown = run("read", "-", input=make(), code=2)
    assert (shown.out, cause in shown.err) == ("", True)


def test_nested_zips_are_read_from_the_encrypted_spool(run, monkeypatch):
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 0)
    inner = zipped({"noise": random.Random(0).randbytes(200_000), "in": nested(1)})
    assert run("read", "-", input=zipped({"in": inner})).value["name"] == "deep"


def test_names_in_a_zip_are_only_names(tmp_path):
    content = zipped({"../up": event("a"), "/root": event("b"), "win\\dows": event("c"), "caf??": event("d")})
    path = write(tmp_path, {"z": content.replace(b"caf??", "café".encode())}) / "z"
    assert [export.label.removeprefix(str(path)) for export in find_exports([path]).exports] == [
        "/../up",
        "/café",
        "/root",
        "/win/dows",
    ]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and named pipes")
def test_links_that_loop_or_dangle_and_named_pipes_do_not_stop_a_walk(run, tmp_path):
    write(tmp_path, {"a/events": event("once")})
    (tmp_path / "a" / "up").symlink_to(tmp_path)
    (tmp_path / "gone").symlink_to(tmp_path / "nowhere")
    (tmp_path / "self").symlink_to(tmp_path / "self")
    os.mkfifo(tmp_path / "pipe")
    shown = run("read", tmp_path)
    assert (shown.value["name"], "repeated" in shown.err) == ("once", False)
    assert "3 files are skipped (not an ordinary file)" in shown.err


def test_damaged_zips_give_only_clear_errors(tmp_path, monkeypatch):
    monkeypatch.setattr(walk, "find_readers", lambda home: [])
    generator, path, problems = random.Random(3), tmp_path / "z", []
    whole = zipped({"a/x": event("a"), "in.zip": zipped({"y": event("b")})}, zipfile.ZIP_STORED)
    for _ in range(1000):
        content = bytearray(whole)
        for _ in range(generator.randint(1, 3)):
            content[generator.randrange(4, len(content))] = generator.choice([0, 255, generator.randrange(256)])
        path.write_bytes(content)
        try:
            found = find_exports([path])
            problems += [file.problem for file in found.skipped]
            for export in found.exports:
                assert [signal.name for signal in export.read(aura.ReadOptions(tz=UTC))] in (["a"], ["b"])
        except aura.InputError as error:
            problems.append(str(error))
    assert sum("damaged" in problem for problem in problems) > 500
    assert [problem for problem in problems if "reader failed" in problem or "permissions" in problem] == []
