"""The REPL's commands. Each is a small declaration whose docstring is its help, and returns what to show."""

from ptodbg.terminal.commands import explaining, helping, looking, moving, stopping
from ptodbg.terminal.commands.registry import COMMANDS, Context, find_command

__all__ = ["COMMANDS", "Context", "explaining", "find_command", "helping", "looking", "moving", "stopping"]
