import numpy as np
import pytest
from support import only_finding, run, tile

P, UB = "!pto.ptr<i32>", "!pto.ptr<i32, ub>"
NUMBERS = np.arange(10, 18, dtype="i4")


@pytest.mark.parametrize(
    ("load", "store"), [("load_scalar", "store_scalar"), ("load", "store"), ("ld_dev", "st_dev")]
)
def test_one_element_is_copied(load, store):
    text = f"""
        %q = pto.addptr %p, 2 : {P} -> {P}
        %x = pto.{load} %q[1] : {P} -> i32
        pto.{store} %x, %p[0] : {P}, i32
    """
    assert run(text, p=NUMBERS)["%p"].array.tolist() == [13, *range(11, 18)]
    assert only_finding(text, p=NUMBERS[:3]).kind == "out-of-bounds"


def through_an_integer(to_integer, to_pointer, type, shift=8):
    return f"""
        %address = pto.{to_integer} %p : {type} -> i64
        %shift = arith.constant {shift} : i64
        %further = arith.addi %address, %shift : i64
        %q = pto.{to_pointer} %further : i64 -> {type}
        %x = pto.load_scalar %q[0] : {type} -> i32
    """


@pytest.mark.parametrize("casts", [("ptrtoint", "inttoptr"), ("castptr", "castptr")])
def test_an_address_finds_its_argument_again(casts):
    assert run(through_an_integer(*casts, P), p=NUMBERS)["%x"].array == 12


@pytest.mark.parametrize(
    ("shift", "kind"), [(-4, "out-of-bounds"), (2, "misaligned"), (2**50, "out-of-bounds")]
)
def test_a_wrong_address(shift, kind):
    assert only_finding(through_an_integer("ptrtoint", "inttoptr", P, shift), p=NUMBERS).kind == kind


def test_a_tile_without_an_address_is_found_again_too():
    text = f"%p = pto.tile_buf_addr %t : {tile('1x8xi32')} -> {UB}" + through_an_integer(
        "castptr", "castptr", UB
    )
    assert run(text, t=NUMBERS)["%x"].array == 12


def test_a_placed_tile_has_its_real_address():
    text = f"""
        %t = pto.alloc_tile addr = 96 : {tile("1x8xi32")}
        %p = pto.tile_buf_addr %t : {tile("1x8xi32")} -> {UB}
        %address = pto.castptr %p : {UB} -> i64
    """
    assert run(text)["%address"].array == 96


def test_a_pointer_to_another_type():
    text = f"""
        %p = pto.tensor_view_addr %v : !pto.tensor_view<8xi32> -> {P}
        %q = pto.castptr %p : {P} -> !pto.ptr<i16>
        %x = pto.load_scalar %q[2] : !pto.ptr<i16> -> i16
    """
    assert run(text, v=NUMBERS)["%x"].array == 11


def test_a_pointer_stays_in_its_memory():
    assert "same memory" in only_finding(f"%q = pto.castptr %p : {P} -> {UB}").message


def test_addptr_keeps_the_element_type():
    assert "castptr" in only_finding("%q = pto.addptr %p, 1 : !pto.ptr<f32> -> !pto.ptr<f16>").fix
