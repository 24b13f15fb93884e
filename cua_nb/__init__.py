"""Run, watch and debug computer-use agents inside Jupyter."""
