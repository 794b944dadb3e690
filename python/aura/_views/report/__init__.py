"""The figures of `aura report`, for one person or a pilot's many, and their CSV and HTML forms."""
