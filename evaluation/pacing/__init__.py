"""Simulated people, and how well Aura and simpler policies choose for them."""
