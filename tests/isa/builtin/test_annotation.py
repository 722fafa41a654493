import pytest
from shaped_programs import complaint, value_of

M = "memref<1xi32, #hivm.address_space<ub>>"
T = "tensor<1xi32>"


@pytest.mark.parametrize(("second_id", "expected"), [(0, [7]), (1, [None])])
def test_allocations_with_one_coupling_id_are_one_buffer(second_id, expected):
    body = "".join(
        f"{name} = memref.alloc() : {M}\n"
        f"annotation.mark {name} {{hivm.tightly_coupled_buffer = #hivm.tightly_coupled_buffer<{id}>}} : {M}\n"
        for name, id in (("%a", 0), ("%b", second_id))
    )
    assert value_of("%b", "%x: i32", body + f"memref.store %x, %a[%c0] : {M}", x=7) == expected


def test_a_bound_tensor_is_in_its_buffer():
    body = f'%m = memref.alloc() : {M}\nannotation.mark %t keys = ["bind_buffer"] values = [%m : {M}] : {T}'
    assert value_of("%m", f"%t: {T}", body, t=[7]) == [7]


def test_hints_change_nothing():
    assert value_of("%t", f"%t: {T}", f"annotation.mark %t {{buffer_size_in_byte = 64}} : {T}", t=[7]) == [7]


@pytest.mark.parametrize("mark", ["bitwise_mask", 'overflow_mode = "saturate"'])
def test_marks_that_change_another_op_are_unsupported(mark):
    assert complaint(f"%t: {T}", f"annotation.mark %t {{{mark}}} : {T}").startswith("unsupported")
