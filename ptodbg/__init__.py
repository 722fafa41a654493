"""A stepping debugger for Huawei Ascend kernels, on a NumPy model of the chip."""

from ptodbg.api import Debugger, Explanation, Value, load, loads
from ptodbg.program.findings import Error, Finding

__all__ = ["Debugger", "Error", "Explanation", "Finding", "Value", "load", "loads"]


def load_ipython_extension(shell: object) -> None:
    """For `%load_ext ptodbg`."""
    from importlib import import_module

    import_module("ptodbg.cli.magics").register(shell)
