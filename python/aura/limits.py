"""What a candidate can hold, for a program that would sooner cut other people's text short than have it refused."""

from aura._native import KIND_MARKS, MAX_BODY_CHARS, MAX_KIND_CHARS, MAX_TAG_CHARS, MAX_TAGS, is_link

__all__ = ["KIND_MARKS", "MAX_BODY_CHARS", "MAX_KIND_CHARS", "MAX_TAGS", "MAX_TAG_CHARS", "is_link"]
