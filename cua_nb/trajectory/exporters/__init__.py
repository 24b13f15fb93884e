"""Runs in forms to share. Each format has a module whose `write` takes a `Job` and a file."""
