"""Finds the messages that the person would want now, and proposes `NEEDS_YOU` for them."""
