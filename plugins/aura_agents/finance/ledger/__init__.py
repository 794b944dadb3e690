"""Keeps each payment once, with its category, and each account's balance."""
