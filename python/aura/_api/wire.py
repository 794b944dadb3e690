"""Checks the values that hosts and agents give, and writes them as the JSON that the core reads."""

import math
import re
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import cache

import msgspec

from aura._api.errors import InputError

_U = ord("u")
_FREELY_KEYED = ("facts", "data", "args", "value")  # a key in these may be a merchant or a channel, so none is quoted


def _plain(value: object) -> object:
    """Lets through what merely acts like a JSON value, such as NumPy's numbers."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, str):
        return str(value)
    if isinstance(value, float):
        return float(value)
    if callable(item := getattr(value, "tolist", None)):
        return item()
    raise TypeError(f"a value of type {type(value).__name__} cannot be written as JSON")


_encoder = msgspec.json.Encoder(enc_hook=_plain)
_packer = msgspec.msgpack.Encoder(enc_hook=_plain)


@cache
def _finite_encoder() -> Callable[[object], str]:
    import json

    return json.JSONEncoder(allow_nan=False, check_circular=False).encode


def encode(value: object) -> bytes:
    """Writes JSON. It refuses NaN and infinity, which msgspec would write as null."""
    encoded = encode_checked(value)
    if _U in encoded and b"null" in encoded:  # one byte is found far sooner
        plain = msgspec.to_builtins(value, enc_hook=_plain_or_checked, str_keys=True)
        try:
            _finite_encoder()(plain)
        except ValueError:
            _refuse_nan(plain, "a value")
    return encoded


def encode_checked(value: object) -> bytes:
    """For a value whose floats have all been through `encode`."""
    try:
        return _encoder.encode(value)
    except UnicodeEncodeError:
        raise InputError("text holds half of a surrogate pair, which is not valid Unicode") from None
    except (TypeError, OverflowError, RecursionError) as error:
        raise InputError(str(error)) from None


def holds_a_long_int(value: object) -> bool:
    """Whether it holds a whole number of over 64 bits, which Rust would read as a float and MessagePack refuses."""
    try:
        _packer.encode(value)
    except OverflowError:
        return True
    except (TypeError, ValueError, RecursionError):
        pass  # `encode` names the cause
    return False


def _plain_or_checked(value: object) -> object:
    return None if isinstance(value, msgspec.Raw) else _plain(value)  # a Raw has been through encode() already


def _refuse_nan(value: object, name: str, *, may_quote: bool = True) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{name} is {value}; use a finite number")
    if isinstance(value, dict):
        for key, item in value.items():
            if may_quote and key in _FREELY_KEYED and isinstance(item, dict):
                _refuse_nan(item, f"a value in `{key}`", may_quote=False)
            else:
                _refuse_nan(item, f"`{key}`" if may_quote else name, may_quote=may_quote)
    elif isinstance(value, list | tuple):
        for item in value:
            _refuse_nan(item, name, may_quote=may_quote)


def explain(error: Exception) -> str:
    """msgspec's message with a plain field name in place of its path."""
    return re.sub(r" - at `\$\.?(.*)`$", r" in `\1`", str(error))


def text(value: object) -> str:
    """A string that Rust can take. Phones cut previews in the middle of an emoji, which leaves half a pair."""
    if not isinstance(value, str):
        raise InputError(f"expected a string, not {type(value).__name__}")
    return value if value.isascii() else value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def optional_text(value: object) -> str | None:
    return None if value is None else text(value)


def count(value: object) -> int:
    if not isinstance(value, int) or not 0 <= value < 2**63:
        raise InputError("expected a whole number, 0 or more")
    return value


def aware(moment: datetime, name: str) -> datetime:
    if not isinstance(moment, datetime) or moment.utcoffset() is None:
        raise InputError(f"`{name}` must be a datetime with a time zone, such as datetime.now(UTC)")
    return moment
