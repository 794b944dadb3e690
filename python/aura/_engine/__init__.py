"""`Engine` and its parts: ingest, actions, the scheduler, memory, audit, keys, backup and closure sessions."""
