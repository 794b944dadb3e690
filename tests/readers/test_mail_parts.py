"""The short cuts in parsing a message give what the library's parser does."""

import random
from email import message_from_bytes

import pytest

from aura_readers.mail import mime
from aura_readers.mail.body import body_of, charset_of

LINES = b"""Content-Type: multipart/mixed; boundary=b

preamble
--b
Content-Type: multipart/alternative; boundary="c d"

--c d
Content-Type: text/plain; charset=latin-1
Content-Transfer-Encoding: quoted-printable

View in browser caf=E9 =
-- not a delimiter
--c d
Content-Type: text/html

<p>Caf\xc3\xa9 <a href="https://a.example">menu</a>, and much more than the plain part has</p>
--c d--

--b

no headers
--b
Content-Type: message/rfc822

Content-Type: text/plain; charset=utf-8

passed on
--b--
epilogue""".split(b"\n")
ODD = [b"", b"--b ", b"--bb", b"--b--x", b"--c d-- ", b"x\r--b", b"From x", b" folded", b"\r"]


def test_a_well_formed_message_is_not_walked_line_by_line():
    assert mime.parse(b"\r\n".join(LINES)).preamble is None


@pytest.mark.parametrize("line_break", [b"\n", b"\r\n"])
def test_damaged_messages_read_as_the_library_has_them(line_break):
    chance = random.Random(0)
    for _ in range(300):
        lines = LINES.copy()
        for _ in range(chance.randrange(4)):
            at = chance.randrange(len(lines))
            lines[at : at + chance.randrange(3)] = chance.choices(LINES + ODD, k=chance.randrange(2))
        own, library = (parse(line_break.join(lines)) for parse in (mime.parse, message_from_bytes))
        assert read(own) == read(library), lines


def read(message):
    text, pages = body_of(message)
    return text, [page.strip() for page in pages], charset_of(message)
