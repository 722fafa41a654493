"""A stepping debugger for Huawei Ascend kernels, on a NumPy model of the chip."""

from ptodbg.api import Debugger, Value, load, loads
from ptodbg.program.findings import Error, Finding

__all__ = ["Debugger", "Error", "Finding", "Value", "load", "loads"]
