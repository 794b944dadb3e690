"""The commands of `aura`, in a module for each task."""
