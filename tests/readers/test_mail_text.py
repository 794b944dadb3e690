"""What one message says, however it is encoded."""

# ruff: noqa: RUF001

import base64
import random
from email.message import EmailMessage
from itertools import pairwise

import pytest

HEAD = b"From: a@example.org\nDate: Wed, 06 May 2026 23:11:00 +0530\n"


@pytest.fixture
def mail(read):
    def mail(headers, body=b"text"):
        headers, body = (part.encode() if isinstance(part, str) else part for part in (headers, body))
        [message] = read(headers + b"\n" + HEAD + b"\n" + body).signals
        return message

    return mail


def b64(raw):
    return base64.b64encode(raw).decode()


@pytest.mark.parametrize(
    ("text", "actual", "label"),
    [
        ("Total ₹420, café", "utf-8", "iso-8859-1"),
        ("Total ₹420, café", "utf-8", "us-ascii"),
        ("Total ₹420, café", "utf-8", "gb2312"),
        ("Total ₹420, café", "utf-8", "utf-16"),
        ("Total ₹420, café", "utf-8", "base64"),
        ("Total ₹420, café", "utf-16-le", "unicode"),
        ("Total ₹420, café", "utf-16", "utf-8"),
        ("Total ₹420, café", "utf-7", "unicode-1-1-utf-7"),
        ("It’s €5 — “ok”", "cp1252", "iso-8859-1"),
        ("Grüße, £5", "cp1252", "utf-8"),
        ("£5", "cp1252", "unknown-8bit"),
        ("Très bien, à demain", "cp1252", ""),
        ("Кхоса", "cp1251", "windows-1251"),
        ("Preis: 5 €", "iso8859-15", "ISO_8859-15"),
        ("Crème brûlée", "mac-roman", "x-mac-roman"),
        ("Встреча перенесена на завтра", "cp1251", "iso-8859-1"),
        ("Встреча перенесена на завтра", "koi8-r", "utf-8"),
        ("Zażółć gęślą jaźń", "cp1250", "windows-1250"),
        ("Grüße", "cp850", "ibm850"),
        ("plain words", "ascii", "unicode"),
        ("朱镕基的會議", "gbk", "gb2312"),
        ("明天的会议改到下午三点", "gbk", ""),
        ("毛", "gbk", "x-gbk"),
        ("똠방각하 회의", "cp949", "ks_c_5601-1987"),
        ("①会議のお知らせ", "cp932", "x-sjis"),
        ("会議のお知らせ", "iso2022_jp", "utf-8"),
        ("会議のお知らせです", "euc_jp", ""),
        ("שלום לכולם", "iso8859-8", "iso-8859-8-i"),
        ("สวัสดีครับ", "cp874", "windows-874"),
    ],
)
def test_charsets(mail, text, actual, label):
    encoded = b64(text.encode(actual))
    headers = f"Subject: =?{label}?B?{encoded}?=\nContent-Type: text/plain; charset={label}"
    message = mail(f"{headers}\nContent-Transfer-Encoding: base64", encoded)
    assert (message.subject, message.text) == (text, text)


def test_a_stray_byte_spoils_only_itself(mail):
    assert (
        mail("Subject: a", "Paid ₹420 to the caf".encode() + b"\xe9 today").text == "Paid ₹420 to the caf\ufffd today"
    )


def test_a_body_in_utf_16_does_not_garble_the_headers(mail):
    headers = "Subject: Hi\nContent-Type: text/plain; charset=utf-16\nContent-Transfer-Encoding: base64"
    message = mail(headers, b64("₹420".encode("utf-16")))
    assert (message.sender, message.subject, message.text) == ("a@example.org", "Hi", "₹420")


@pytest.mark.parametrize(
    ("written", "subject"),
    [
        ("=?utf-8?Q?Pay_=E2=82?=\n =?UTF-8?q?=B9420?=", "Pay ₹420"),
        ("=?utf-8?B?UGF5IOKC?==?utf-8?Q?=B9420?=", "Pay ₹420"),
        ("=?iso-2022-jp?B?GyRCMnEbKEI=?=\n =?iso-2022-jp?B?GyRCNUQbKEI=?=", "会議"),
        ("=?utf-8?B?UGF5IA?= =?utf-8?B?4oK5NDIw?=", "Pay ₹420"),
        ("Re:=?iso-8859-1?Q?caf=E9 now??= =?utf-8*en?Q?_=E2=82=B9?= ok", "Re:café now? ₹ ok"),
        ("=?utf-8?Q?a=0D=0Ab=1B?=", "a b"),
        ("₹420 for\n two", "₹420 for two"),
        ("2 + 2 =? 4", "2 + 2 =? 4"),
    ],
)
def test_encoded_words(mail, written, subject):
    assert mail(f"Subject: {written}").subject == subject


@pytest.mark.parametrize("seed", range(20))
def test_a_subject_may_be_split_at_any_byte(mail, seed):
    generator = random.Random(seed)
    charset = generator.choice(["utf-8", "gbk", "shift_jis", "iso-2022-jp", "utf-16"])
    raw = "明日 10 時 東京大学".encode(charset)
    cuts = [0, *sorted(generator.sample(range(1, len(raw)), 4)), len(raw)]
    words = [
        generator.choice([f"B?{b64(raw[start:end])}", "Q?" + "".join(f"={byte:02X}" for byte in raw[start:end])])
        for start, end in pairwise(cuts)
    ]
    assert mail("Subject: " + "\n ".join(f"=?{charset}?{word}?=" for word in words)).subject == "明日 10 時 東京大学"


def test_a_raw_header_is_in_the_bodys_charset(mail):
    assert mail("Subject: Да\nContent-Type: text/plain; charset=koi8-r".encode("koi8-r")).subject == "Да"


@pytest.mark.parametrize(
    ("written", "sender"),
    [
        ('"Rao, Anand \\"AR\\"" <ARao@Example.edu>', 'Rao, Anand "AR" <arao@example.edu>'),
        ("=?utf-8?Q?M=C3=BCller=2C_J?= <j@example.de>", "Müller, J <j@example.de>"),
        ("=?utf-8?Q?J_=3Cj=40example.de=3E?=", "J <j@example.de>"),
        ("root@host (Cron Daemon)", "Cron Daemon <root@host>"),
        ('"j@example.de" <j@example.de>', "j@example.de"),
        ("MAILER-DAEMON", "MAILER-DAEMON"),
    ],
)
def test_sender(mail, written, sender):
    assert mail(f"From: {written}").sender == sender


def test_recipients(mail):
    message = mail('To: "Lee, x@y.z" <Lee@a.org>,\n team: o\'neil@b.org, c@c.org (C);\nCc: undisclosed-recipients:;')
    assert (message.to, message.cc) == (("lee@a.org", "o'neil@b.org", "c@c.org"), ())


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<head><title>T</title><style>p{a:b}</style></head><p>Hi&nbsp;<b>R</b>o</p>\n<p>a\nb<br>c", "Hi Ro\na b\nc"),
        ("<table><tr><td><p>Total</p></td>\n<td><div>&#8377;420</div></td></tr><tr><td>Tax<td>5", "Total ₹420\nTax 5"),
        ('<!--[if mso]><p>old</p><![endif]--><a href="x?a>b" title=it\'s>1 < 2</a> &amp;lt;', "1 < 2 &lt;"),
        ("Yes<blockquote><p>Can you?</p><blockquote>Hi</blockquote></blockquote>Bye", "Yes\n> Can you?\n> > Hi\nBye"),
        ("<div>Sale&zwnj;&nbsp;&zwnj;&nbsp;&#847; &zwnj;</div><pre>a\nb</pre>", "Sale\na\nb"),
        ("<p>kept</p><script>lost", "kept"),
        ("<style type=text/css />a{b:c}</style>kept", "kept"),
        ('<head><title/><style type="text/css" /></head><xml:namespace prefix="o"><p>kept</p>', "kept"),
        ("$12<sup>99</sup> on the 1<sup>st</sup>, Rs 500<sup>1</sup>", "$12 99 on the 1st, Rs 500 1"),
    ],
)
def test_html(mail, markup, text):
    assert mail("Content-Type: text/html", markup).text == text


def multipart(kind, *parts, boundary="b"):
    body = "".join(f"--{boundary}\n{part}\n" for part in parts)
    return f'Content-Type: multipart/{kind};\n boundary="{boundary}"\n\npreamble\n{body}--{boundary}--\nepilogue'


HTML = "Content-Type: text/html\n\n<p>rich</p>"
FILE = "Content-Type: text/plain\nContent-Disposition: attachment\n\nattached"


@pytest.mark.parametrize(
    ("entity", "text"),
    [
        (multipart("alternative", "\nplain", HTML), "plain"),
        (multipart("alternative", "\n ", HTML), "rich"),
        (multipart("alternative", "\nYour client cannot show HTML.", HTML), "rich"),
        (multipart("alternative", "\nSend the HTML", "Content-Type: text/calendar\n\nBEGIN"), "Send the HTML"),
        (multipart("mixed", FILE, multipart("related", HTML, boundary="b1"), "\nfooter"), "rich\n\nfooter"),
        (multipart("mixed", "\nsee", "Content-Type: message/rfc822\n\nSubject: inner\n\nforwarded"), "see"),
        (multipart("mixed", "Content-Type: image/png", "\na\n--\n--bb"), "a\n--\n--bb"),
        (multipart("mixed", "\ncut").partition("\n--b--")[0], "cut"),
        ("Content-Type: multipart/mixed; boundary=other\n\nno parts", "no parts"),
        ("Content-Type: application/pkcs7-mime\n\nMIIB", ""),
        ("Content-Type: text/plain\n\n<html><body>mislabelled</body></html>", "mislabelled"),
        ("Content-Type: text/plain; format=flowed\n\none \nline\n-- \nme", "one line\n-- \nme"),
        ("Content-Transfer-Encoding: Quoted-Printable\n\nto= \ntal =E2=82=B9 a=b", "total ₹ a=b"),
        ("Content-Transfer-Encoding: base64\n\naGk=\nIHlvdQ\n-- \nlist footer", "hi you"),
        ("Content-Transfer-Encoding: base64\n\nalready plain", "already plain"),
        ("Subject: no blank line\nthe body\n\nand more", "the body\n\nand more"),
    ],
)
@pytest.mark.parametrize("line_break", [b"\n", b"\r\n"])
def test_parts(read, entity, text, line_break):
    assert read((HEAD + entity.encode()).replace(b"\n", line_break)).field("text") == [text]


@pytest.mark.parametrize("seed", range(20))
def test_what_the_standard_library_writes_is_read_back(read, seed):
    generator = random.Random(seed)
    words = ["From", "naïve", "₹420", "=", "--", "नमस्ते", "_", "a" * 90, "😀", "?"]
    subject, text = (" ".join(generator.choices(words, k=count)) for count in (8, 60))
    message = EmailMessage()
    message["From"], message["Date"], message["Subject"] = "Zoë <z@example.org>", "6 May 2026 10:00 +0000", subject
    message.set_content(text, cte=generator.choice(["8bit", "base64", "quoted-printable"]))
    if generator.random() < 0.5:
        message.add_alternative("<p>other</p>", subtype="html")
    for _ in range(generator.randrange(3)):
        message.add_attachment(generator.randbytes(3000), maintype="image", subtype="png")
    [found] = read(message.as_bytes()).signals
    assert (found.sender, found.text) == ("Zoë <z@example.org>", text)
    assert found.subject.replace(" ", "") == subject.replace(" ", "")  # the writer can lose a space where it folds


@pytest.mark.parametrize(
    ("words", "subject"),
    [
        ("=?iso-2022-jp?q?=1B$B-!2q=1B(B?=", "①会"),
        (f"=?big5?b?{b64('嘅會議'.encode('big5hkscs'))}?=", "嘅會議"),
    ],
)
def test_vendors_characters(mail, words, subject):
    assert mail(f"Subject: {words}").subject == subject


@pytest.mark.parametrize(
    "boundary", ['boundary*1="cd"; boundary*0="a=b"', "boundary*0*=us-ascii''a%3Db; boundary*1=cd"]
)
def test_a_boundary_in_pieces(mail, boundary):
    assert mail(f"Content-Type: multipart/mixed; {boundary}", "--a=bcd\n\nhi\n--a=bcd--").text == "hi"


@pytest.mark.parametrize("named", ['Content-Type: text/plain; name="a.log"', "Content-Disposition: inline; filename=a"])
def test_a_named_text_counts_only_if_it_comes_first(mail, named):
    assert mail(*multipart("mixed", HTML, f"{named}\n\nfile").split("\n\n", 1)).text == "rich"
    assert mail(*multipart("mixed", f"{named}\n\nfile", HTML).split("\n\n", 1)).text == "file\n\nrich"


@pytest.mark.parametrize("words", ["Bitte im Browser öffnen", "Ouvrez-le dans un navigateur", "HTMLメールです"])
def test_a_plain_part_that_points_to_the_html_in_another_language(mail, words):
    assert mail(*multipart("alternative", f"\n{words}", HTML).split("\n\n", 1)).text == "rich"


def test_flowed_text_loses_its_stuffing(mail):
    assert mail("Content-Type: text/plain; format=flowed", "a gift \n From me\n  two").text == "a gift From me\n two"


def test_a_named_inline_body_after_a_banner_is_kept(mail):
    body = "Content-Type: text/plain; name=message.txt\nContent-Disposition: inline\n\nbody"
    assert mail(*multipart("mixed", "\nbanner", body).split("\n\n", 1)).text == "banner\n\nbody"
