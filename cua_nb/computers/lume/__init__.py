"""Lume, which runs macOS and Linux virtual machines on Apple silicon."""

from cua_nb.computers.lume.client import Lume, NoSuchVm, Vm

__all__ = ["Lume", "NoSuchVm", "Vm"]
