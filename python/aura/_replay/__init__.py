"""Runs events through an engine on a simulated clock."""
