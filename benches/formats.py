"""Writes an export of each format, with about as many records as it is asked for."""

import json
import mailbox
from datetime import timedelta
from email.utils import format_datetime
from functools import partial
from xml.sax.saxutils import quoteattr

import lives
from big_exports import write_apple_health, write_mbox
from test_statements import write_camt, write_csv, write_ofx, write_xlsx
from workloads import START

_ALERT = "Sent Rs.{}.00\nFrom HDFC Bank A/C *1234\nTo SHOP {}\nOn {:%d/%m/%y}\nRef {:012}\nNot You?"


def _times(count, **step):
    """They end at `START`."""
    return [START - timedelta(**step) * (count - serial) for serial in range(count)]


def _messages(count):
    return zip(_times(count, minutes=7), lives.chat(count).events, strict=True)


def _texts(count):
    for n, (ts, message) in enumerate(_messages(count)):
        sender, text = ("VK-HDFCBK", _ALERT.format(n % 900 + 1, n % 40, ts, n)) if n % 3 else ("555", message["text"])
        yield {"address": sender, "date": f"{ts.timestamp():.0f}000", "type": "1", "body": text}


def _mails(count):
    for ts, mail in zip(_times(count, hours=1), lives.inbox(count).events, strict=True):
        head = f"From: {mail['sender']}\nTo: {mail['to'][0]}\nDate: {format_datetime(ts)}\nSubject: {mail['subject']}"
        yield f"Message-ID: <{mail['id']}@example.org>\n{head}\n\n{mail['text']}\n"


def events(path, count):
    path.write_text("".join(f"{json.dumps(event)}\n" for event in lives.chat(count).events))


def whatsapp(path, count):
    lines = (f"{ts:%Y-%m-%d, %H:%M} - {own['sender']}: {own['text']}\n" for ts, own in _messages(count))
    path.write_text("".join(lines))


def telegram(path, count):
    messages = [
        {
            "id": n,
            "type": "message",
            "date_unixtime": f"{ts.timestamp():.0f}",
            "from": own["sender"],
            "text": own["text"],
        }
        for n, (ts, own) in enumerate(_messages(count))
    ]
    path.write_text(json.dumps({"name": "Studio", "type": "private_group", "id": 1, "messages": messages}))


def sms_backup(path, count):
    rows = (" ".join(f"{name}={quoteattr(value)}" for name, value in text.items()) for text in _texts(count))
    path.write_text("<smses>\n" + "".join(f"<sms {row} />\n" for row in rows) + "</smses>")


def sms_json(path, count):
    path.write_text("".join(f"{json.dumps(text)}\n" for text in _texts(count)))


def maildir(path, count):
    folder = mailbox.Maildir(path)
    for number, mail in enumerate(_mails(count)):
        (path / "cur" / f"{number}.M1P1.host:2,S").write_text(mail)
    folder.close()


def eml_files(path, count):
    path.mkdir()
    for number, mail in enumerate(_mails(count)):
        (path / f"{number}.eml").write_text(mail)


def emlx_files(path, count):
    path.mkdir()
    for number, mail in enumerate(_mails(count)):
        (path / f"{number}.emlx").write_text(f"{len(mail)}\n{mail}")


def calendar(path, count):
    """One event in twenty repeats for ten weeks."""
    each = "BEGIN:VEVENT\nUID:{}\nDTSTART:{:%Y%m%dT%H%M%SZ}\nDURATION:PT1H\nSUMMARY:Meeting\n{}END:VEVENT\n"
    rule = "RRULE:FREQ=WEEKLY;COUNT=10\n"
    found = (each.format(n, ts, "" if n % 20 else rule) for n, ts in enumerate(_times(count, hours=5)))
    path.write_text(f"BEGIN:VCALENDAR\nVERSION:2.0\n{''.join(found)}END:VCALENDAR\n")


def fitbit(path, count):
    times = enumerate(_times(count, minutes=1))
    path.write_text(json.dumps([{"dateTime": f"{ts:%m/%d/%y %T}", "value": {"bpm": 60 + n % 30}} for n, ts in times]))


def samsung(path, count):
    starts = enumerate(round(ts.timestamp() * 1000) for ts in _times(count, minutes=1))
    path.write_text(
        json.dumps([{"start_time": at, "end_time": at + 59_000, "heart_rate": 60 + n % 30} for n, at in starts])
    )


def rr_intervals(path, count):
    beats = (f"{0.8 * n:.3f},{0.79 + n % 3 / 100:.3f}\n" for n in range(count))
    path.write_text(f"{START.timestamp():.6f}, IBI\n{''.join(beats)}")


def _statement(write, path, count):
    first = START.date() - timedelta(count // 10)
    write(path, [(first + timedelta(n // 10), f"Shop {n % 300}", -(n % 997 + 1) / 4) for n in range(count)])


# Each file's name, its writer, and a usual number of records.
FORMATS = {
    "events.jsonl": (events, 1000),
    "WhatsApp Chat with Studio.txt": (whatsapp, 1000),
    "telegram.json": (telegram, 1000),
    "sms.xml": (sms_backup, 300),
    "messages.ndjson": (sms_json, 300),
    "mail.mbox": (lambda path, count: write_mbox(path, count * 11_000), 200),
    "Maildir": (maildir, 200),
    "eml": (eml_files, 200),
    "emlx": (emlx_files, 200),
    "calendar.ics": (calendar, 300),
    "export.xml": (lambda path, count: write_apple_health(path, count * 400), 5000),
    "heart_rate-fitbit.json": (fitbit, 3000),
    "samsung.json": (samsung, 3000),
    "rr.csv": (rr_intervals, 10_000),
    "statement.csv": (partial(_statement, write_csv), 1000),
    "statement.xlsx": (partial(_statement, write_xlsx), 1000),
    "statement.ofx": (partial(_statement, write_ofx), 1000),
    "camt.xml": (partial(_statement, write_camt), 1000),
}
