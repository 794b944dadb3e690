"""Third-party agents in processes of their own. This contains faults, and is no sandbox."""
