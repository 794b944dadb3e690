"""Fits and measures `NEEDS_YOU` on real inboxes and chats."""
