"""The registers behind a value that takes more than one, or that the compiler has laid out in them."""

from __future__ import annotations

from dataclasses import replace
from operator import itemgetter

from ptodbg.machine.layouts import Share, shares_of
from ptodbg.machine.targets import REGISTER_BYTES
from ptodbg.numerics.elements import BY_NAME
from ptodbg.replay.contents import Contents
from ptodbg.views.cells import reread, runs_of

MOST_REGISTERS = 32
"""As many as the chip has. The names of those shown say if there are more."""


def registers_behind(contents: Contents) -> list[Contents]:
    return _of_layout(contents) if contents.logical else _pair(contents)


def _of_layout(whole: Contents) -> list[Contents]:
    """Each without its padding, so that every cell is a logical lane and goes by that lane's name."""
    assert whole.logical
    shares = shares_of(whole.logical) if whole.element is whole.logical.element else ()
    unit = "bits" if whole.form == "mask" else "lanes"

    def register(number: int, share: Share) -> Contents:
        own = runs_of(range(share.at.stop)[share.at])
        description = f"lanes {runs_of(share.lanes)}, in its {unit} {own}"
        part = whole.rearranged(itemgetter(share.lanes), f"{whole.name}, register {number} of {len(shares)}")
        return replace(part, description=description, labels=(share.lanes,))

    return [register(*each) for each in enumerate(shares[:MOST_REGISTERS], 1)]


def _pair(contents: Contents) -> list[Contents]:
    """The two registers of a RegTraitNumTwo value: low halves or real parts, then the others."""
    if contents.form != "register" or contents.stored.nbytes != 2 * REGISTER_BYTES:
        return []
    is_complex, bits = contents.element.kind == "complex", 4 * contents.element.size
    halves = reread(contents, BY_NAME[f"{'f' if is_complex else 'ui'}{bits}"])
    nouns = ("real parts", "imaginary parts") if is_complex else ("low halves", "high halves")
    pair = []
    for number, noun in enumerate(nouns):
        half = halves.rearranged(itemgetter(slice(number, None, 2)), f"{contents.name}.reg[{number}]")
        pair.append(replace(half, description=noun, locator=half.locator and half.locator.as_a_whole()))
    return pair
