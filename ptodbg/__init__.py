"""A stepping debugger for Huawei Ascend kernels, on a NumPy model of the chip."""

import importlib
import typing

__all__ = ["Debugger", "Error", "Explanation", "Finding", "Value", "bisect", "diff", "load", "loads"]

if typing.TYPE_CHECKING:
    from ptodbg.api import Debugger, Explanation, Value, bisect, diff, load, loads
    from ptodbg.program.findings import Error, Finding
else:
    # The command line starts sooner if it can do the importing itself.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'ptodbg' has no attribute {name!r}")
        home = "ptodbg.program.findings" if name in ("Error", "Finding") else "ptodbg.api"
        return getattr(importlib.import_module(home), name)

    def __dir__() -> list[str]:
        return __all__


def load_ipython_extension(shell: object) -> None:
    """For `%load_ext ptodbg`."""
    importlib.import_module("ptodbg.cli.magics").register(shell)
