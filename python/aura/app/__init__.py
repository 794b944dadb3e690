"""`aura serve`: a host that a person can leave running. It uses only Aura's public API, and adds nothing to it."""
