"""The orchestration API of simpler, PyPTO's task runtime. `include/` has the headers that lead to it."""

from pathlib import Path

INCLUDE_FOLDER = Path(__file__).parent / "include"
