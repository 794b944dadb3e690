"""Reads payments out of bank alerts, receipts and statements."""
