"""What hosts and plugins work with: types, signals, errors, limits, zones, and the plugin contract and context."""
