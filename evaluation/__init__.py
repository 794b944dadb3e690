"""Measures Aura against baselines, and trains the weights that it ships. Not part of the wheel."""
