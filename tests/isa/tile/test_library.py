"""What the device code does beyond each result. The sizes are worked out from the library's source."""

import numpy as np
import pytest
from support import attempt, dps, kinds, run, tile, valid_part

COLUMN, INDEX_COLUMN = tile("8x1xf32", "blayout=col_major"), tile("8x1xi32", "blayout=col_major")
F32, I32 = tile("8x8xf32"), tile("8x8xi32")


def at_addresses(name, ins, outs, attributes=""):
    """Each operand is (address, type). Every input but tmp is filled first."""
    text = ""
    for role, (address, type) in (ins | outs).items():
        text += f"%at_{role} = arith.constant {address} : i64\n"
        text += f"%{role} = pto.alloc_tile addr = %at_{role} : {type}\n"
        if role in ins and role != "tmp":
            text += dps("tmov", {f"first_{role}": type}, {role: type})
    return text + dps(
        name, *({role: type for role, (_, type) in side.items()} for side in (ins, outs)), attributes
    )


@pytest.mark.parametrize(
    ("name", "src", "dst", "tmp", "attributes", "elements"),
    [
        ("trowsum", "8x448xf32", COLUMN, "8x448xf32", "", 8 * 192),
        ("trowmax", "8x448xf32", COLUMN, "8x448xf32", "", 8 * 64),
        ("trowprod", "8x448xf32", COLUMN, "8x448xf32", "", 8),
        ("trowmin", "8x8xi32", INDEX_COLUMN, "8x8xi32", "", 8),
        ("trowargmax", "8x128xf32", INDEX_COLUMN, "8x128xf32", "", 8 * 16),
        ("trowargmax", "8x64xf32", INDEX_COLUMN, "8x64xf32", "", 0),
        ("tcolargmin", "8x128xf32", tile("1x128xi32"), "8x128xf32", "", 2 * 64),
        ("tcolargmin", "8x32xf16", tile("1x32xi32"), "8x32xf16", "", 3 * 32),
        ("tcolsum", "7x16xf32", tile("1x16xf32"), "7x16xf32", "{isBinary = true}", 3 * 16),
        ("ttrans", "16x8xf32", tile("8x16xf32"), "16x16xf32", "", 8 * 16),
        ("ttrans", "8x8xf32", F32, "8x8xf32", "", 0),
    ],
)
def test_how_much_tmp_a2a3_writes(name, src, dst, tmp, attributes, elements):
    text = dps(name, {"src": tile(src), "tmp": tile(tmp)}, {"dst": dst}, attributes)
    assert (~run(text, "a2a3", tmp="ones")["%tmp"].defined).sum() == elements


@pytest.mark.parametrize(
    ("name", "dst", "tmp", "expected"),
    [
        ("trowsum", COLUMN, "8x128xf32", []),
        ("trowsum", COLUMN, "7x128xf32", ["out-of-bounds"]),
        ("trowsum", COLUMN, "32x64xf32", ["constraint"]),
        ("trowmax", COLUMN, "8x64xf32", []),
        ("trowmax", COLUMN, "1x64xf32", ["out-of-bounds"]),
        ("tcolargmax", tile("1x256xi32"), "1x64xf32", ["out-of-bounds"]),
    ],
)
def test_a_tmp_that_is_too_small_for_the_device(name, dst, tmp, expected):
    text = dps(name, {"src": tile("8x256xf32"), "tmp": tile(tmp)}, {"dst": dst})
    assert kinds(attempt(text, "a2a3")) == expected
    assert kinds(attempt(text, "a5")) == []


SQUARE, WIDE, LONG = tile("16x16xf32"), tile("8x16xf32"), tile("8x256xf32")
LISTS = tile("1x256xf32")


@pytest.mark.parametrize(
    ("target", "name", "ins", "outs", "is_spoilt"),
    [
        ("a2a3", "ttrans", {"src": (0, F32), "tmp": (4096, F32)}, {"dst": (0, F32)}, True),
        ("a2a3", "ttrans", {"src": (0, SQUARE), "tmp": (4096, SQUARE)}, {"dst": (0, SQUARE)}, False),
        ("a2a3", "ttrans", {"src": (0, SQUARE), "tmp": (0, SQUARE)}, {"dst": (4096, SQUARE)}, True),
        ("a5", "ttrans", {"src": (0, SQUARE), "tmp": (4096, SQUARE)}, {"dst": (0, SQUARE)}, True),
        ("a5", "tconcat", {"a": (0, F32), "b": (4096, F32)}, {"dst": (0, WIDE)}, True),
        ("a2a3", "tconcat", {"a": (4096, F32), "b": (0, F32)}, {"dst": (0, WIDE)}, True),
        (
            "a2a3",
            "tconcat",
            {"a": (0, tile("8x16xf32", "valid=8x8")), "b": (4096, F32)},
            {"dst": (0, WIDE)},
            False,
        ),
        ("a2a3", "trowsum", {"src": (0, LONG), "tmp": (0, LONG)}, {"dst": (16384, COLUMN)}, False),
        ("a2a3", "trowsum", {"src": (0, LONG), "tmp": (512, LONG)}, {"dst": (16384, COLUMN)}, True),
        ("a5", "trowsum", {"src": (0, F32)}, {"dst": (0, COLUMN)}, False),
        ("a5", "trowsum", {"src": (0, F32)}, {"dst": (64, COLUMN)}, True),
        ("a2a3", "tcolmax", {"src": (0, F32)}, {"dst": (0, tile("1x8xf32"))}, False),
        ("a2a3", "tcolmax", {"src": (0, F32)}, {"dst": (32, tile("1x8xf32"))}, True),
        ("a5", "tcolmax", {"src": (0, F32)}, {"dst": (32, tile("1x8xf32"))}, False),
        ("a5", "tscatter", {"src": (0, F32), "idx": (4096, I32)}, {"dst": (0, F32)}, True),
        ("a5", "tgather", {"src": (0, F32), "idx": (4096, I32)}, {"dst": (0, F32)}, True),
        ("a5", "tgather", {"src": (4096, F32), "idx": (0, I32)}, {"dst": (0, F32)}, False),
        (
            "a5",
            "tsort32",
            {"src": (0, tile("1x128xf32")), "idx": (4096, tile("1x128xi32"))},
            {"dst": (0, LISTS)},
            True,
        ),
        ("a5", "tinterleave", {"a": (0, F32), "b": (512, F32)}, {"c": (0, F32), "d": (1024, F32)}, True),
        ("a5", "tinterleave", {"a": (0, F32), "b": (512, F32)}, {"c": (1024, F32), "d": (0, F32)}, False),
        ("a5", "tdeinterleave", {"a": (0, F32), "b": (512, F32)}, {"c": (512, F32), "d": (1024, F32)}, True),
    ],
)
def test_operands_that_share_bytes(target, name, ins, outs, is_spoilt):
    args = {"first_idx": "arange"} if "idx" in ins else {}
    assert kinds(attempt(at_addresses(name, ins, outs), target, **args)) == (["overlap"] if is_spoilt else [])


def across(op, source="V", destination="S"):
    flag = f"[<PIPE_{source}>, <PIPE_{destination}>, <EVENT_ID0>]\n"
    return f"pto.set_flag{flag}{op}pto.wait_flag{flag}"


@pytest.mark.parametrize(
    ("name", "ins", "dst", "takes_the_flag"),
    [
        ("trowsum", {"src": I32, "tmp": I32}, INDEX_COLUMN, True),
        ("trowsum", {"src": F32, "tmp": F32}, COLUMN, False),
        ("trowprod", {"src": F32, "tmp": F32}, COLUMN, True),
        ("trowargmin", {"src": LONG, "tmp": LONG}, INDEX_COLUMN, True),
        ("trowargmin", {"src": F32, "tmp": F32}, INDEX_COLUMN, False),
        ("ttrans", {"src": F32, "tmp": F32}, F32, True),
        ("ttrans", {"src": SQUARE, "tmp": SQUARE}, SQUARE, False),
        ("tconcat", {"a": tile("8x8xf32", "valid=8x5"), "b": F32}, tile("8x16xf32", "valid=8x13"), True),
        ("tconcat", {"a": F32, "b": F32}, WIDE, False),
        ("tscatter", {"src": F32, "idx": I32}, F32, True),
    ],
)
def test_a2a3_s_scalar_loops_take_a_flag(name, ins, dst, takes_the_flag):
    text, args = across(dps(name, ins, {"dst": dst})), {"idx": "arange"} if "idx" in ins else {}
    assert kinds(attempt(text, "a2a3", **args)) == (["unbalanced-sync"] if takes_the_flag else [])
    assert kinds(attempt(text, "a5", **args)) == []


def test_a_search_of_16_bit_columns_counts_rows_in_f16():
    src, scores = tile("2056x16xf16"), np.zeros((2056, 16), "f2")
    scores[2049] = 1
    text = dps("tcolargmax", {"src": src, "tmp": tile("1x48xf16")}, {"dst": tile("1x16xi32")})
    debugger = attempt(text, "a2a3", src=scores)
    assert kinds(debugger) == ["inexact"]
    assert valid_part(debugger["%dst"]).tolist() == [[2050] * 16]


def test_a_pattern_gather_packs_its_rows():
    text = f"pto.tgather ins(%src, {{maskPattern = #pto.mask_pattern<P0101>}} : {WIDE}) outs(%dst : {WIDE})"
    debugger = attempt(text, src=np.arange(128, dtype="f4").reshape(8, 16))
    assert debugger["%dst"].array.ravel()[:64].tolist() == list(range(0, 128, 2))
    assert debugger["%dst"].defined.sum() == 64


@pytest.mark.parametrize(
    ("neighbour", "is_read_later", "expected"),
    [
        (20480, True, [("out-of-bounds", "warning")]),
        (16640, False, [("out-of-bounds", "warning")]),
        (16640, True, [("out-of-bounds", "warning"), ("overlap", "error")]),
    ],
)
def test_an_overrun_of_tmp_is_an_error_only_for_data_that_is_needed(neighbour, is_read_later, expected):
    text = f"%at = arith.constant {neighbour} : i64\n%kept = pto.alloc_tile addr = %at : {F32}\n"
    text += dps("tmov", {"first": F32}, {"kept": F32})
    ins = {"src": (0, tile("8x256xf32")), "tmp": (16384, tile("1x64xf32"))}
    text += at_addresses("tcolargmax", ins, {"dst": (32768, tile("1x256xi32"))})
    if is_read_later:
        text += dps("tneg", {"kept": F32}, {"kept": F32})
    assert [(found.kind, found.severity) for found in attempt(text, "a2a3").findings] == expected


@pytest.mark.parametrize("at", [0, 192 * 1024 - 256])
def test_an_overrun_of_tmp_into_an_operand_or_out_of_ub_is_an_error(at):
    ins = {"src": (256, tile("8x256xf32")), "tmp": (at, tile("1x64xf32"))}
    findings = attempt(at_addresses("tcolargmax", ins, {"dst": (32768, tile("1x256xi32"))}), "a2a3").findings
    assert ("out-of-bounds", "error") in [(found.kind, found.severity) for found in findings]


REPEATS = tile("8x64xf32")


@pytest.mark.parametrize(
    ("name", "ins", "dst", "attributes"),
    [
        ("trowsum", {"src": REPEATS, "tmp": REPEATS}, COLUMN, ""),
        ("trowprod", {"src": F32, "tmp": F32}, COLUMN, ""),
        ("tcolsum", {"src": F32}, tile("1x8xf32"), ""),
        ("tcolmax", {"src": REPEATS}, tile("1x64xf32"), ""),
        ("trowargmax", {"src": F32, "tmp": F32}, INDEX_COLUMN, ""),
        ("tcolargmin", {"src": F32, "tmp": F32}, tile("1x8xi32"), ""),
        ("tgather", {"src": F32, "indices": I32, "tmp": I32}, F32, ""),
        ("tscatter", {"src": F32, "indices": I32}, F32, ""),
    ],
)
def test_an_op_that_sets_its_own_mask_leaves_none_stale(name, ins, dst, attributes):
    text = "pto.ub.set_mask_count\npto.ub.set_mask 96, 0\n" + dps(name, ins, {"dst": dst}, attributes)
    text += dps("tadd", {"a": REPEATS, "b": REPEATS}, {"sum": REPEATS})
    assert kinds(attempt(text, "a2a3", **dict.fromkeys(ins.keys() & {"indices"}, "zeros"))) == []


def test_a_sum_of_short_rows_relies_on_the_normal_mask_mode():
    text = "pto.ub.set_mask_count\n" + dps("trowsum", {"src": F32, "tmp": F32}, {"dst": COLUMN})
    assert kinds(attempt(text + "pto.ub.set_mask_norm", "a2a3")) == ["constraint"]


@pytest.mark.parametrize(("name", "expected"), [("tcolsum", ["unsupported"]), ("tcolmax", [])])
def test_a_saturating_reduction_is_not_passed_in_silence(name, expected):
    text = f"%bits = arith.constant {1 << 60} : i64\npto.set_ctrl %bits : i64\n"
    text += dps(name, {"src": tile("8x16xf16")}, {"dst": tile("1x16xf16")})
    assert kinds(attempt(text)) == expected


@pytest.mark.parametrize("target", ["a2a3", "a5"])
@pytest.mark.parametrize(
    ("name", "src", "dst", "is_spoilt"),
    [
        ("trowexpand", (0, COLUMN), WIDE, True),
        ("trowexpand", (448, COLUMN), WIDE, False),
        ("trowexpand", (0, WIDE), WIDE, False),
        ("trowexpand", (0, COLUMN), F32, False),
        ("trowexpand", (0, tile("16x1xf32", "blayout=col_major")), tile("16x8xf32"), True),
        ("tcolexpand", (32, tile("1x16xf32")), WIDE, True),
        ("tcolexpand", (64, tile("1x16xf32")), WIDE, False),
    ],
)
def test_an_expansion_over_its_own_source(name, src, dst, is_spoilt, target):
    text = at_addresses(name, {"src": src}, {"dst": (0, dst)})
    assert kinds(attempt(text, target)) == (["overlap"] if is_spoilt else [])


def test_the_cure_for_one_tile_in_two_roles_is_a_second_tile():
    text = dps("tfmods", {"x": F32, "by": "f32"}, {"x": F32})
    assert attempt(text, "a2a3").findings[0].fix.startswith("Use another buffer")


def test_another_target_is_not_the_only_cure_for_a_broken_rule():
    text = dps("trowsum", {"src": LONG, "tmp": tile("32x64xf32")}, {"dst": COLUMN})
    fix = attempt(text, "a2a3").findings[0].fix
    assert "`help pto.trowsum`" in fix
    assert "--target a5" in fix
