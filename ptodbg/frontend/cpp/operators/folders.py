"""The folders of an operator's repository, which its build rearranges.

It installs each `op_kernel` folder side by side under its operator's name, with the common headers as `inc`.
So `../rms_norm/base.h` is a file of another operator, wherever in the repository that one is.
What a family of operators shares, as in `matmul/common`, goes to `common`, which is on the include path.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

_OWN = "this operator"


def kernel_folder(file: Path) -> Path | None:
    return next((folder for folder in file.resolve().parents if folder.name == "op_kernel"), None)


def installed_places(includer: Path, name: str) -> Iterator[Path]:
    """Where a header may be that is not beside the file that includes it."""
    of_family = (folder for folder in includer.resolve().parents if folder.name == "common")
    if not (kernels := kernel_folder(includer) or next(of_family, None)):
        return
    repository = [folder for folder in kernels.parents[1:5] if (folder / "common" / "inc").is_dir()][:1]
    inside = includer.resolve().parent.relative_to(kernels).as_posix()
    for start in dict.fromkeys((inside, ".")):
        operator, _, rest = posixpath.normpath(posixpath.join(_OWN, start, name)).partition("/")
        if operator == _OWN:
            yield kernels / rest
        elif operator.isidentifier():
            yield kernels.parent.parent / operator / "op_kernel" / rest
            for root in repository:
                yield from [root / "common/inc/op_kernel" / rest] if operator == "inc" else []
                yield from (each / rest for each in sorted(root.glob(f"*/{operator}/op_kernel")))
    for root in repository:
        yield root / "common" / "inc" / name
        shared = re.sub(r"^(\.\./)+common/", "", name)
        for common in dict.fromkeys([kernels.parent.parent / "common", *sorted(root.glob("*/common"))]):
            yield from (common / shared, common / "op_kernel" / shared)
