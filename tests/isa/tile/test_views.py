import pytest
from support import only_finding, run

WHOLE = "!pto.tensor_view<?x?xf32>"
VIEW = f"""
    %p = pto.addptr %gm, 0 : !pto.ptr<f32> -> !pto.ptr<f32>
    %v = pto.make_tensor_view %p, shape = [3, 4], strides = [10, 2] : {WHOLE}
"""


@pytest.mark.parametrize("name", ["partition_view", "subview"])
def test_a_partition_follows_the_strides(name):
    cut = f"pto.{name} %v, offsets = [1, 2], sizes = [2, 2] : {WHOLE} -> !pto.partition_tensor_view<2x2xf32>"
    assert run(f"{VIEW} %part = {cut}", gm="arange")["%part"].array.tolist() == [[14, 16], [24, 26]]


@pytest.mark.parametrize(("what", "expected"), [("dim", 4), ("stride", 2)])
def test_queries(what, expected):
    assert run(f"{VIEW} %n = pto.get_tensor_view_{what} %v, 1 : {WHOLE} -> index")["%n"].array == expected
    assert (
        only_finding(f"{VIEW} %n = pto.get_tensor_view_{what} %v, 2 : {WHOLE} -> index").kind
        == "out-of-bounds"
    )


def test_a_declared_view_has_no_memory_yet():
    text = """
        %g = pto.declare_global -> !pto.tensor_view<1x8xf32>
        %t = pto.tload %g : !pto.tensor_view<1x8xf32> -> !pto.tile<...>
    """
    assert "not yet given an address" in only_finding(text).message


@pytest.mark.parametrize(
    ("offset", "part", "expected"), [(0, "2x4", "those of the result's type"), (3, "2x2", "lie within")]
)
def test_constants_must_suit_the_types_of_a_partition(offset, part, expected):
    whole = "!pto.tensor_view<3x4xf32>"
    cut = f"offsets = [0, {offset}], sizes = [2, 2] : {whole} -> !pto.partition_tensor_view<{part}xf32>"
    assert (
        expected in only_finding(f"{VIEW.replace(WHOLE, whole)} %part = pto.partition_view %v, {cut}").message
    )
