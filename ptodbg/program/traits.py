"""What an instruction is, and what it uses each operand for.

Records declare these. Code outside the instruction set asks for them, and never for an op's or a role's name.
"""

from __future__ import annotations

from enum import Enum


class Trait(Enum):
    # Control
    LOOPS = "loops"
    COUNTS = "counts"
    """Its operands begin with a lower bound, an upper bound and a step, and its region's with the counter."""
    BRANCHES = "branches"
    CALLS = "calls"
    YIELDS = "yields"
    """It hands its operands to the op whose region it ends."""

    # Scalars
    ARITHMETIC = "arithmetic"
    DIVIDES = "divides"
    """By its second operand."""
    EXPRESSION = "expression"
    """A language's own expressions become it, so in C++ the user never wrote its name."""
    DECLARES = "declares"
    ASSIGNS = "assigns"
    CONVERTS = "converts"

    # Descriptors
    DESCRIBES = "describes"
    """It makes a tile or a view from sizes, which tell what a scalar parameter is for."""
    BOUNDS = "bounds"
    """It makes a pointer that knows where its tensor ends."""
    REDESCRIBES = "redescribes"
    """It changes its first operand's address or valid region, and none of its data."""

    # Synchronisation
    ORDERS_PIPES = "orders pipes"
    """A function that has it orders its own pipes, and leaves nothing to the compiler."""
    AUTO_SYNCED = "auto-synced"
    """A kernel that has it is Ascend C on tensors, to which the compiler adds some orderings by default."""
    BYPASSES_CACHE = "bypasses the cache"
    """It is issued on the scalar pipe, yet goes straight to global memory."""
    INVALIDATES_CACHE = "invalidates the cache"
    CROSSES_CORES = "crosses cores"
    """It signals, awaits or feeds another core of its block."""
    KNOWS_BLOCKS = "knows blocks"
    """It tells which block runs it, or how many there are."""
    KNOWS_SUBBLOCKS = "knows sub-blocks"
    """It tells the vector cores of a block apart."""

    # Threads
    OF_THREADS = "of threads"
    """Only SIMT code has it."""
    RETRIES = "retries"
    """It compares and swaps, so a plain read before it is only a first guess."""
    LANEWISE = "lanewise"
    """It serves scalar code and, given arrays, all the threads of SIMT code."""

    # Masks
    COUNTS_DOWN = "counts down"
    """It makes a mask from a count, and takes a register's lanes off that count."""

    # Numbers
    HOST_ROUNDED = "host-rounded"
    """Its last place can come from the host's maths library: a product of matrices, `exp` and the like."""

    __hash__ = object.__hash__


class Use(Enum):
    """Each value is what `help OP` adds to the operand."""

    SCRATCH = "scratch space"
    GOVERNS = "says which elements take part"
    PACKED = "a bit for each element"
    ADDRESSES = "places the access"
    DIMENSIONS = "the whole's sizes"
    STRIDES = "the whole's strides"
    COUNTS = "how much is taken"

    __hash__ = object.__hash__
