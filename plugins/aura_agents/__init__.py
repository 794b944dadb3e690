"""Aura's four built-in agents. They use only the names that `aura` makes public."""
