"""What the device does beyond an elementwise formula: scratch space, pipes, masks and narrow fields."""

import numpy as np
import pytest
from hivm_support import UB
from support import attempt, dps, kinds, only_finding, run, tile, valid_part

F32, I32, F16 = tile("8x64xf32"), tile("8x64xi32"), tile("8x64xf16")
COLUMN = tile("8x1xf32", "blayout=col_major")


def filled(**tiles):
    """Tiles of threes, at their addresses."""
    text = ""
    for name, (at, type) in tiles.items():
        element = type.split(",")[1].split("x")[-1].rstrip(">")
        text += (
            f"%at_{name} = arith.constant {at} : i64\n%{name} = pto.alloc_tile addr = %at_{name} : {type}\n"
        )
        text += f"%of_{name} = arith.constant {'3.0' if element[0] == 'f' else 3} : {element}\n"
        if type == COLUMN:
            text += dps("tmov", {"column": type}, {name: type})
        else:
            text += dps("texpands", {f"of_{name}": element}, {name: type})
    return text


WITH_TMP = [
    ("trems", "a of_a tmp", F32),
    ("trem", "a b tmp", F32),
    ("tpow", "a b tmp", F32),
    ("txor", "a b tmp", I32),
]


@pytest.mark.parametrize(("name", "operands", "type"), WITH_TMP)
@pytest.mark.parametrize("on_the_source", [None, "dst", "tmp"])
@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_a2a3_needs_dst_and_tmp_apart_from_the_source(name, operands, type, on_the_source, target):
    addresses = {"b": 4096, "tmp": 8192, "dst": 12288, "a": 0}
    text = filled(**{role: (0 if role == on_the_source else at, type) for role, at in addresses.items()})
    text += dps(name, {role: "f32" if role == "of_a" else type for role in operands.split()}, {"dst": type})
    assert kinds(attempt(text, target)) == (["overlap"] if on_the_source and target == "a2a3" else [])


@pytest.mark.parametrize(("name", "dst", "spoilt"), [("trem", I32, "b"), ("tadddeqrelu", F16, "ab")])
def test_a2a3_works_in_a_source(name, dst, spoilt):
    scale = {"scale": "f32"} if dst == F16 else {}
    text = filled(a=(0, I32), b=(4096, I32), tmp=(8192, I32), dst=(12288, dst))
    debugger = run(text + dps(name, {"a": I32, "b": I32, **scale, "tmp": I32}, {"dst": dst}), "a2a3")
    assert [role for role in "ab" if not debugger[f"%{role}"].defined.any()] == list(spoilt)


def test_a_row_expansion_without_tmp_takes_the_top_of_ub():
    text = filled(a=(0, F32), b=(4096, COLUMN), kept=(184 * 1024, F32))
    text += dps("trowexpandmul", {"a": F32, "b": COLUMN}, {"a": F32})
    assert attempt(text, "a2a3")["%kept"].defined.all(axis=1).tolist() == [False] + [True] * 7


@pytest.mark.parametrize(
    ("rows", "cols", "expected"), [(255, 8, []), (256, 8, ["constraint"]), (2, 2048, ["constraint"])]
)
def test_a_column_expansion_keeps_its_rows_and_their_pitch_in_8_bits(rows, cols, expected):
    whole = tile(f"{rows}x{cols}xf32")
    text = dps("tcolexpandadd", {"a": whole, "b": tile(f"1x{cols}xf32")}, {"dst": whole})
    assert kinds(attempt(text, "a2a3")) == expected


@pytest.mark.parametrize(
    ("before", "shape", "is_stale"),
    [
        ("pto.ub.set_mask_count\npto.ub.set_mask 96, 0", "4x64", True),
        ("pto.ub.set_mask_count\npto.ub.set_mask 96, 0", "4x72", False),
        ("pto.ub.set_mask 255, 0", "4x64", True),
        ("pto.ub.set_mask 255, 0", "4x16", False),
        ("pto.ub.set_mask -1, 0", "4x64", False),
    ],
)
def test_a2a3_adds_whole_repeats_under_the_mask_that_it_finds(before, shape, is_stale):
    type = tile(f"{shape}xf32")
    debugger = attempt(f"{before}\n" + dps("tadd", {"a": type, "b": type}, {"dst": type}), "a2a3")
    assert kinds(debugger) == (["constraint"] if is_stale else [])


def test_a_fill_leaves_the_mask_whole():
    text = "pto.ub.set_mask_count\n" + filled(a=(0, F32)) + dps("tneg", {"a": F32}, {"a": F32})
    assert (valid_part(run(text, "a2a3")["%a"]) == -3).all()


@pytest.mark.parametrize(
    ("name", "ins"), [("tdivs", {"a": I32, "of_a": "i32"}), ("tshl", {"a": I32, "b": I32})]
)
@pytest.mark.parametrize(("event", "expected"), [(0, ["unbalanced-sync"]), (1, [])])
def test_a_scalar_loop_takes_event_0(name, ins, event, expected):
    flag = f"[<PIPE_V>, <PIPE_S>, <EVENT_ID{event}>]\n"
    text = filled(a=(0, I32), b=(4096, I32)) + f"pto.barrier <PIPE_ALL>\npto.set_flag{flag}"
    assert kinds(attempt(text + dps(name, ins, {"a": I32}) + f"pto.wait_flag{flag}", "a2a3")) == expected


@pytest.mark.parametrize(("scalar", "taken"), [(2**24, 2**24), (2**24 + 1, 2**24)])
def test_a2a3_subtracts_an_integer_through_f32(scalar, taken):
    debugger = attempt(dps("tsubs", {"a": I32, "s": "i32"}, {"dst": I32}), "a2a3", a="ones", s=scalar)
    assert (debugger["%dst"].array == 1 - taken).all()
    assert kinds(debugger) == ([] if scalar == taken else ["inexact"])


def test_a2a3_converts_only_rows():
    text = dps("tcvt", {"a": COLUMN}, {"dst": COLUMN.replace("f32", "i32")})
    assert "row-major" in only_finding(text, "a2a3").message
    assert (valid_part(run(text, a="ones")["%dst"]) == 1).all()


def test_the_way_to_round_a_half_is_through_f32():
    assert "round f32 to f32" in only_finding(dps("tcvt", {"a": F16}, {"dst": F16})).fix


def test_64_bit_shifts_take_the_count_modulo_64():
    type = tile("1x4xi64")
    text = dps("tshl", {"a": type, "b": type}, {"dst": type})
    assert run(text, a=[1] * 4, b=[1, 64, 65, 33])["%dst"].array.tolist() == [[2, 1, 2, 2**33]]


def test_a5_rounds_the_root_of_a_half_before_it_divides():
    numbers = np.random.default_rng(3).uniform(0.1, 9, (8, 64)).astype("f2")
    result = run(dps("trsqrt", {"a": F16}, {"dst": F16}), a=numbers)["%dst"].array
    np.testing.assert_array_equal(result, np.float16(1) / np.sqrt(numbers))


def test_a_temp_buffer_may_not_be_a_source():
    type = f"memref<64xf32{UB}>"
    text = f"hivm.hir.vexp ins(%a : {type}) outs(%dst : {type}) temp_buffer(%a : {type})"
    assert "overlap" in kinds(attempt(text))


@pytest.mark.parametrize(("target", "copied"), [("a2a3", 8), ("a5", 5)])
def test_a2a3_expands_a_row_in_whole_blocks(target, copied):
    row, whole = tile("1x16xf32"), tile("2x16xf32", "valid=2x5")
    text = filled(a=(0, row)) + "%at = arith.constant 0 : i64\n"
    narrow = tile("1x16xf32", "valid=1x5")
    text += f"%b = pto.alloc_tile addr = %at : {narrow}\n%dst = pto.alloc_tile : {whole}\n"
    debugger = attempt(text + dps("tcolexpand", {"b": narrow}, {"dst": whole}), target)
    assert debugger["%dst"].defined.sum(axis=1).tolist() == [copied] * 2


@pytest.mark.parametrize(("stride", "expected"), [(255, []), (256, ["constraint"])])
def test_a_stride_of_a_repeat_has_8_bits(stride, expected):
    pointer = "!pto.ptr<f32, ub>"
    text = f"pto.ub.vabs %dst, %src, 1, 1, 1, {stride}, 8 : {pointer}, {pointer}"
    assert kinds(attempt(text, "a2a3", src=np.ones(64, "f4"), dst=np.ones(64, "f4"))) == expected


@pytest.mark.parametrize(("scalars", "expected"), [("of_a of_a", []), ("of_a other", ["race"])])
def test_a2a3_stores_the_scalar_of_a_select_without_waiting(scalars, expected):
    mask = tile("8x16xi16")
    text = filled(a=(0, F32), m=(4096, mask)) + f"%tmp = pto.alloc_tile : {F32}\n"
    text += "%other = arith.constant 1.0 : f32\npto.set_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID1>]\n"
    text += "pto.wait_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID1>]\n"
    for scalar in scalars.split():
        text += "pto.barrier <PIPE_V>\n" + dps(
            "tsels", {"m": mask, "a": F32, "tmp": F32, scalar: "f32"}, {"a": F32}
        )
    assert kinds(attempt(text, "a2a3")) == expected
