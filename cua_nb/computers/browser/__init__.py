"""A computer that is only a web browser, for hosts where the desktop cannot run."""
