"""The view models behind `aura.views`."""
