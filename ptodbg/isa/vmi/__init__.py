"""VMI, PTOAS's virtual vector instructions: the micro-ops on logical vectors of any width.

A value is its logical lanes, in order. A layout in its type moves none of them: it only says which registers
would hold them. Where the manual and the lowering disagree, a record follows the lowering and says so.
"""
