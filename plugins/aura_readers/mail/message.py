"""Makes an `email` event of one message, whichever kind of mailbox held it."""

import re
import unicodedata
from collections.abc import Iterator
from datetime import datetime
from email.message import Message
from functools import lru_cache

import aura
from aura_readers.mail import headers, mime
from aura_readers.mail.body import body_of, charset_of
from aura_readers.mail.dates import sent_at
from aura_readers.mail.headers import Fields, first_id, plain
from aura_readers.mail.markup import links_and_json_ld
from aura_readers.records import Ids, Me, digest, is_in_range

# Folders and Gmail's labels are named in the account's language.
_SENT = re.compile(
    r"sent(?:[ _-]?(?:mail|items|messages))?|gesendet(?:e (?:elemente|objekte))?|(?:elementos |itens )?enviad[oa]s?"
    r"|(?:messages |éléments )?envoyés?|posta inviata|inviat[ai]|verzonden(?: items)?|skickat|sendt|wysłane|terkirim"
    r"|gönderilmiş(?: postalar)?|отправленные|भेजे गए|送信済み(?:メール)?|已发送(?:邮件)?|寄件備份|보낸편지함"
    r"|odesl(?:áno|aná pošta)|elementy wysłane|skickade(?: objekt)?|sendte elementer|lähetetyt|elküldött|надіслані"
)
_DRAFTS = re.compile(
    r"drafts?|entw(?:ürfe|urf)|borrador(?:es)?|rascunhos?|brouillons?|bozze|concepten|черновики|下書き|草稿"
    r"|koncepty?|utkast|kladder|luonnokset|(?:wersje|kopie) robocze|taslaklar|임시보관함"
)
_BULK_FOLDER = re.compile(
    r"spam|junk(?:[ -]e?-?mail)?|(?:courrier )?indésirables?|correo no deseado|posta indesiderata|lixo eletrônico"
    r"|ongewenste e-mail|спам|迷惑メール|垃圾[邮郵]件"
    r"|[ck]at[eé]gor(?:y|i[ea]|ía)[\W_]+(?:promo(?:tions|ciones|ções|zioni|cje)|werbung|reclame"
    r"|social|soziale netzwerke|réseaux sociaux|for(?:ums?|en|os)|fóruns)\W*"
)
_LABEL = re.compile(r'(?:"[^"]*+"|[^,])++')
_LONGEST_LABELS = 4096
_IMAP_LETTERS = re.compile(r"&([A-Za-z0-9+,]{3,})-")
_FOLDER_SUFFIX = re.compile(r"(?:-[1-9])?(?:\.mbo?x)?$")  # Thunderbird numbers a name that is taken
_BULK_FIELDS = frozenset(b"list-unsubscribe list-id feedback-id x-campaign x-campaignid x-mailgun-tag x-sg-eid".split())
_BULK_VALUES = {
    b"precedence": (b"bulk", b"list", b"junk", b"auto_reply"),
    b"auto-submitted": (b"auto",),
    b"x-spam-flag": (b"yes",),
    b"return-path": (b"<>",),
}
# A deleted message stays in its file until that is compacted.
_DELETED = {
    b"x-mozilla-status": re.compile(rb"[0-9a-f]{3}[89a-f]", re.IGNORECASE),  # Thunderbird's bit 0x0008
    b"x-mozilla-status2": re.compile(rb"[0-9a-f]{2}[2367abef][0-9a-f]{5}", re.IGNORECASE),  # 0x00200000, by IMAP
    b"x-evolution": re.compile(rb"[0-9a-f]{8}-[0-9a-f]{3}[2367abef](?:[;\s].*)?", re.IGNORECASE | re.DOTALL),  # 0x0002
    b"x-status": re.compile(rb"[AFT ]*D[AFT ]*"),  # Dovecot, Mutt and Alpine
}
DRAFT = "it is a draft"


class Mailbox:
    """The messages of one file or folder, whose name may say that they were sent or are drafts.

    `has_marks` says that a mail program keeps it, and writes into a message's header that it was deleted.
    """

    def __init__(self, name: str, options: aura.ReadOptions, *, has_marks: bool = False) -> None:
        self._has_marks = has_marks
        self._folder = _folder(name)
        self._options = options
        self._me = Me(options.me)
        self._ids = Ids("mail")

    def read(
        self, blocks: Iterator[bytes], where: str, stored_at: str | datetime | None = None
    ) -> Iterator[aura.Email | aura.Unreadable]:
        """The event for the message in `blocks`, or why there is none. Nothing if it is deleted or out of range."""
        data = mime.without_attachments(blocks)
        if self._options.start or self._options.end:  # most are then outside it, and their bodies need no parsing
            ts = sent_at(headers.fields_of(mime.parse_headers(data)), stored_at, self._options)
            if ts and not is_in_range(ts, self._options):
                return
        try:
            message = mime.parse(data)
            fields = headers.fields_of(message)
            if not (self._has_marks and _is_deleted(fields)):
                yield self._read(message, fields, where, stored_at)
        except (RecursionError, TypeError, ValueError):  # the library's own, at some malformed parameters
            yield aura.Unreadable(where, "its MIME structure is broken")

    def _read(
        self, message: Message, fields: Fields, where: str, stored_at: str | datetime | None
    ) -> aura.Email | aura.Unreadable:
        folders = [self._folder, *_labels(fields.get(b"x-gmail-labels", b"")[:_LONGEST_LABELS])]
        ts = sent_at(fields, stored_at, self._options)
        if not fields:
            return aura.Unreadable(where, "it has no mail headers")
        if any(map(_DRAFTS.fullmatch, folders)) or plain(fields, b"x-unsent") == "1":
            return aura.Unreadable(where, DRAFT)
        if ts is None:
            hint = "; if its `Date` is all numbers, pass --date-order dmy or mdy" if b"date" in fields else ""
            return aura.Unreadable(where, f"nothing in it says clearly when it was sent{hint}")
        return self._email(message, fields, ts, folders)

    def _email(self, message: Message, fields: Fields, ts: datetime, folders: list[str]) -> aura.Email:
        (text, pages), charset = body_of(message), charset_of(message)
        links, json_ld = links_and_json_ld(text, pages)
        origin = fields.get(b"from") or fields.get(b"sender") or fields.get(b"return-path", b"")
        name, address = headers.mailbox(origin, charset)
        subject = headers.text(fields.get(b"subject", b""), charset)
        own_id, date = first_id(plain(fields, b"message-id")), plain(fields, b"date")
        parent = first_id(plain(fields, b"references") or plain(fields, b"in-reply-to"))
        if own_id:  # which some senders use again and again
            event_id = f"mail-{digest(own_id, date or ' '.join(text.split()), subject)}"
        else:
            event_id = self._ids.next(date or str(ts.timestamp()), address, subject, *text.split())
        return aura.Email(
            ts=ts.astimezone(self._options.tz),
            id=event_id,
            sender=f"{name} <{address}>" if name and address and name.lower() != address else address or name,
            subject=subject,
            text=text,
            thread=plain(fields, b"x-gm-thrid") or parent or own_id or None,
            to=headers.addresses(fields[b"to"]) if b"to" in fields else (),
            cc=headers.addresses(fields[b"cc"]) if b"cc" in fields else (),
            bulk=_is_bulk(fields) or any(map(_BULK_FOLDER.fullmatch, folders)),
            # Not by name, which notifications borrow and strangers share.
            outgoing=address in self._me or any(map(_SENT.fullmatch, folders)),
            links=links,
            json_ld=json_ld,
        )


def _folder(name: str) -> str:
    """A folder's name, without its parents'. Servers keep it in IMAP's form of UTF-7, and Macs with accents apart."""
    name = _IMAP_LETTERS.sub(lambda run: f"+{run[1].replace(',', '/')}-".encode().decode("utf-7", "replace"), name)
    return re.split(r"[./]", _FOLDER_SUFFIX.sub("", unicodedata.normalize("NFC", name).casefold()))[-1]


@lru_cache(maxsize=256)
def _labels(raw: bytes) -> tuple[str, ...]:
    return tuple(label.strip(' "\\') for label in _LABEL.findall(headers.text(raw).casefold()))


def _is_deleted(fields: Fields) -> bool:
    return any(mark.fullmatch(fields[name].strip()) for name, mark in _DELETED.items() if name in fields)


def _is_bulk(fields: Fields) -> bool:
    return not _BULK_FIELDS.isdisjoint(fields) or any(
        fields[name].lower().startswith(values) for name, values in _BULK_VALUES.items() if name in fields
    )
