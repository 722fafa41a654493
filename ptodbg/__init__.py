"""A stepping debugger for Huawei Ascend kernels, on a NumPy model of the chip."""

from ptodbg.debug.debugger import Debugger, Value, loads
from ptodbg.program.findings import Error, Finding

__all__ = ["Debugger", "Error", "Finding", "Value", "loads"]
