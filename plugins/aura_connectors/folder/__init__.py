"""A watched folder of exports."""
