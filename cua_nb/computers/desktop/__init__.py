"""The default computer: an X desktop inside bubblewrap."""
