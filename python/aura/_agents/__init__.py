"""Finding plugins and running agents."""
