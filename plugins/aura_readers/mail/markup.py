"""Takes from a message what its text leaves out: where its links lead, and the JSON-LD that describes it."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import msgspec

import aura

MOST_LINKS = 200
LONGEST_URL = 2000  # as a candidate's
LONGEST_LINK_TEXT = 200
MOST_JSON_LD_CHARS = 64_000
DEEPEST_JSON_LD = 20

_ANCHOR = re.compile(r"<[aA][\s/rR]")
_SCHEMES = ("https://", "http://", "mailto:", "tel:")
_WRITTEN_OUT = re.compile(r"""https?://(?:[^\s<>"()\[\]]++|\([^\s<>"()]*+\)|\[[^\s<>"\[\]]*+\])++""")
_ENDS_A_SENTENCE = ".,;:!?'*\u2019\u201d\u00bb\u3002"
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")
_WRAPPING = re.compile(r"\A[^{\[]*+(?:\[CDATA\[[^{\[]*+)?")


def links_and_json_ld(text: str, pages: Sequence[str]) -> tuple[tuple[aura.MailLink, ...], tuple[dict[str, Any], ...]]:
    """The links of the HTML `pages` and then those written out in `text`, each once; and the pages' JSON-LD objects."""
    labels: dict[str, str] = {}
    scripts: list[str] = []
    for markup in filter(_is_worth_parsing, pages):
        import turbohtml

        page = turbohtml.parse(markup)
        scripts += (script.text for script in page.select('script[type*="ld+json" i]'))
        for anchor in page.select("a[href], area[href]"):
            url = _url(str(anchor.attrs["href"]))
            if url and (labels.get(url) == "" or (url not in labels and len(labels) < MOST_LINKS)):
                words = anchor.text.split() or str((anchor.select_one("[alt]") or anchor).attrs.get("alt", "")).split()
                labels[url] = _CONTROL.sub("", " ".join(words)[:LONGEST_LINK_TEXT])
    for written in _WRITTEN_OUT.findall(text) if "://" in text else ():
        if url := _url(written.rstrip(_ENDS_A_SENTENCE)):
            labels.setdefault(url, "")
    return tuple(aura.MailLink(*link) for link in islice(labels.items(), MOST_LINKS)), tuple(_json_ld(scripts))


def _is_worth_parsing(markup: str) -> bool:
    return bool(_ANCHOR.search(markup)) or "+j" in markup or "+J" in markup


def _url(written: str) -> str | None:
    """The address, if it leads to a page, a mailbox or a phone. Browsers pass over the line breaks in one."""
    url = (written if written.isprintable() else _CONTROL.sub("", written)).strip()
    is_usable = url[:8].lower().startswith(_SCHEMES) and len(url) <= LONGEST_URL and url.lower() not in _SCHEMES
    return url if is_usable else None


def _json_ld(scripts: list[str]) -> Iterator[dict[str, Any]]:
    room = MOST_JSON_LD_CHARS
    for script in scripts:
        if len(script) > room:
            continue
        room -= len(script)
        # Templates wrap it in a comment or CDATA, and leave raw line breaks in its strings.
        source = _CONTROL.sub(" ", _WRAPPING.sub("", script))
        source = source.rpartition("]]>")[0] if "CDATA[" in script and "]]>" in source else source
        try:
            value = msgspec.json.decode(source[: max(source.rfind("}"), source.rfind("]")) + 1])
        except (msgspec.DecodeError, RecursionError):
            continue
        if _is_within(value, DEEPEST_JSON_LD):
            yield from _objects(value)


def _objects(value: object) -> Iterator[dict[str, Any]]:
    """The objects of a block, which may be one, a list or a `@graph`."""
    if isinstance(value, list):
        for item in value:
            yield from _objects(item)
    elif isinstance(value, dict):
        yield from _objects(value["@graph"]) if "@graph" in value and "@type" not in value else [value]


def _is_within(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    return levels > 0 and all(_is_within(v, levels - 1) for v in (value.values() if isinstance(value, dict) else value))
