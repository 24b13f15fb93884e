"""``literal``: follows plain commands, one a line."""
