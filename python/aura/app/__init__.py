"""`aura serve`: a host that a person can leave running. It uses only Aura's public API.

Of its own names only `aura.app.host.Host` is public, for sources and surfaces.
"""
