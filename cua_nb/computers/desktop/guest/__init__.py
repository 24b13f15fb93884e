"""The helper that runs inside the sandbox, on the system's Python (3.9 or later) and its Xlib.

It cannot import cua_nb, and it has no more rights than anything else in there.
"""
