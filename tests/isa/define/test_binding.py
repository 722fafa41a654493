"""An op is judged by its own numbers and names, even after another of the same types has passed."""

from support import attempt, tile

TILE = tile("8x8xf32")


def test_each_address_is_judged_by_itself():
    text = "".join(
        f"%at{at} = arith.constant {at} : i64\n%t{at} = pto.alloc_tile addr = %at{at} : {TILE}\n"
        for at in (0, 260, 512, 1030)
    )
    assert [f.line for f in attempt(text).findings if f.kind == "constraint"] == [4, 8]


def test_rules_that_wait_for_the_run_wait_for_each_op():
    open_tile = tile("8x8xf32", "valid=?x?")
    text = "".join(
        f"%c{n} = arith.constant {n} : index\n"
        f"%t{n} = pto.alloc_tile valid_row = %c{n} valid_col = %c{n} : {open_tile}\n"
        for n in (4, 8)
    )
    text += "".join(f"pto.tabs ins(%t{src}) outs(%t4)\n" for src in (4, 8, 4))
    assert [f.line for f in attempt(text).findings if f.kind == "constraint"] == [6]
