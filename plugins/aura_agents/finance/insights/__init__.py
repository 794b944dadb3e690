"""Finds unusual spending, pay and bills, and where a balance is heading, and words the cards."""
