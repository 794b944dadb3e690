"""Exports with a marker in each field, through `aura import`: whole, and with records that cannot be read."""

import json
import zipfile

import pytest

from privacy import pages
from privacy.markers import fields_in, mark
from support import T0, at

SECONDS = int(T0.timestamp())
ASK = "Can you send the file tonight?"


class Marks:
    """In a template, `{m.body}` is the marker of the field `import.body`."""

    def __getattr__(self, name):
        return mark(f"import.{name}")


M = Marks()


def telegram(kind, name, date):
    row = {"type": "message", "date": "2026-05-07T09:00:00", "from": M.sender, "from_id": "user7", "text": ASK + M.body}
    rows = [{"id": 1, "date_unixtime": str(SECONDS), **row}, {"id": 2, "date_unixtime": str(date), **row}]
    return json.dumps({"name": name, "type": kind, "id": 9, "messages": rows}, indent=1)


def whatsapp(other, day):
    return f"27/04/2026, 09:00 - {M.sender}: {ASK} {M.body}\n{M.body}\n{day}/04/2026, 09:01 - {other}: {M.body}\n"


def exports(is_spoilt):
    """Each has a sound record, and then one that is sound or spoilt."""

    def either(sound, spoilt=M.body):
        return spoilt if is_spoilt else sound

    debit = f"Sent Rs.995.00 From HDFC Bank A/C *1234 To {M.merchant.upper()} On 07/05/26 Ref 208810133470. {M.body}"
    times = (SECONDS * 1000, either(SECONDS * 1000 + 60_000))
    return {
        f"WhatsApp Chat with {M.group}.txt": whatsapp(M.other_sender, either(28, 31)),
        f"WhatsApp Chat with {M.sender}.txt": whatsapp("Omar", either(28, 31)),
        "group.json": telegram("private_group", M.group, either(SECONDS + 1)),
        "direct.json": telegram("personal_chat", M.sender, either(SECONDS + 1)),
        "sms.xml": '<?xml version="1.0"?>\n<smses count="2">\n'
        + "".join(
            f'<sms address="VK-HDFCBK" date="{time}" type="1" subject="{M.subject}" body="{debit}"'
            f' contact_name="{M.sender}"/>\n'
            for time in times
        )
        + "</smses>",
        "messages.ndjson": "".join(
            json.dumps({"_id": "1", "address": M.sender, "date": str(time), "type": "1", "body": ASK + M.body}) + "\n"
            for time in times
        ),
        "mail.mbox": "".join(
            f"From {M.sender}@x.test Thu May  7 09:00:00 2026\nFrom: {M.sender} <{M.sender}@{M.domain}.test>\n"
            f"To: {M.recipient}@x.test\nCc: {M.recipient}@y.test\nMessage-ID: <{M.message_id}{number}@x.test>\n"
            f"Date: {date}\nSubject: {M.subject}\nContent-Type: text/plain; charset={charset}\n\n{ASK} {M.body}\n\n"
            for number, (date, charset) in enumerate(
                [("Thu, 7 May 2026 09:00:00 +0530", "utf-8"), (either("7 May 2026 09:01 +0530"), either("utf-8"))]
            )
        ),
        "calendar.ics": "BEGIN:VCALENDAR\nVERSION:2.0\n"
        + "".join(
            f"BEGIN:VEVENT\nUID:{M.uid}{number}\nDTSTART:{start}\nSUMMARY:{M.title}\nLOCATION:{M.location}\n"
            f"DESCRIPTION:{M.body}\nORGANIZER;CN={M.sender}:mailto:{M.sender}@x.test\nEND:VEVENT\n"
            for number, start in enumerate(("20260508T090000Z", either("20260509T090000Z")))
        )
        + "END:VCALENDAR\n",
        "statement.csv": f"Statement of {M.holder}\nDate,Description,Debit,Credit,Currency\n"
        + "".join(f"2026-05-0{day},{M.merchant},{sum},,INR\n" for day, sum in ((1, "5.00"), (2, either("6.00")))),
        "export.xml": '<?xml version="1.0"?>\n<HealthData locale="en_IN">\n'
        + "".join(
            f'<Record type="HKQuantityTypeIdentifierHeartRate" sourceName="{M.holder}" unit="count/min" value="{value}"'
            f' startDate="2026-05-07 0{hour}:00:00 +0530" endDate="2026-05-07 0{hour}:00:00 +0530"/>\n'
            for hour, value in ((7, 60), (8, either(62)))
        )
        + "</HealthData>",
        "events.jsonl": "".join(
            json.dumps({"type": "sms", "ts": ts, "sender": M.sender, "text": M.body}) + "\n"
            for ts in (T0.isoformat(), either(at(1).isoformat()))
        ),
    }


KEPT = {
    f"WhatsApp Chat with {M.group}.txt": {"group"},
    "group.json": {"group"},
    "sms.xml": {"merchant"},
    "calendar.ics": {"title", "location"},
    "statement.csv": {"merchant"},
}


@pytest.mark.parametrize("is_spoilt", [False, True], ids=["sound", "spoilt"])
@pytest.mark.parametrize("name", exports(False))
def test_an_import_keeps_only_what_it_may_and_quotes_nothing(command, home, tmp_path, caplog, name, is_spoilt):
    (tmp_path / name).write_text(exports(is_spoilt)[name])
    shown = command("import", tmp_path / name, "--me", "Omar", "--json", "--now", at(60).isoformat())
    is_refused = is_spoilt and name != "mail.mbox"  # a mail's envelope has a date too
    assert (json.loads(shown.stdout)["added"], "could not be read" in shown.stderr) == (2 - is_refused, is_refused)
    assert fields_in(pages.decrypted(home)) == {f"import.{field}" for field in KEPT.get(name, ())}
    assert fields_in([shown.output.replace(name, ""), caplog.text.replace(name, ""), pages.files(home)]) == set()


def test_a_zip_in_a_zip_and_its_sorted_events_reach_the_disk_encrypted(command, tmp_path, spills):
    with zipfile.ZipFile(tmp_path / "inner.zip", "w") as inner:
        for name, content in exports(False).items():
            inner.writestr(name, content)
    with zipfile.ZipFile(tmp_path / "outer.zip", "w", zipfile.ZIP_DEFLATED) as outer:
        outer.write(tmp_path / "inner.zip", "inner.zip")
    assert command("import", tmp_path / "outer.zip", "--me", "Omar", "--now", at(60).isoformat()).exit_code == 0
    spilt = [path.read_bytes() for path in spills.iterdir()]
    assert len(spilt) >= 2
    assert max(map(len, spilt)) > (tmp_path / "inner.zip").stat().st_size
    assert fields_in(b"".join(spilt)) == set()
