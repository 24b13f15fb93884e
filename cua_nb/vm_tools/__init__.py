"""Seven plain tools for any computer, as Python functions and over MCP."""

from cua_nb.vm_tools.tools import VmTools

__all__ = ["VmTools"]
