import pytest
from support import only_finding, run


@pytest.mark.parametrize(
    ("name", "expected"), [("block_idx", 0), ("block_num", 1), ("sub_block_idx", 0), ("sub_block_num", 1)]
)
def test_identity(name, expected):
    assert run(f"%n = hivm.hir.get_{name} -> i64")["%n"].array == expected


def test_control_bits():
    text = """
    hivm.hir.set_ctrl true at ctrl[48]
    hivm.hir.set_ctrl true at ctrl[56]
    hivm.hir.set_ctrl false at ctrl[60]
    hivm.hir.set_mask_norm
    %ctrl = pto.get_ctrl : i64"""
    assert run(text)["%ctrl"].array == 1 << 48
    assert only_finding("hivm.hir.set_ctrl true at ctrl[3]").kind == "unsupported"


def test_ops_that_change_no_value():
    run("""
    hivm.hir.init_debug
    hivm.hir.set_ffts_base_addr %address
    hivm.hir.anchor {id = 0 : i64}
    hivm.hir.dcci(#hivm.dcci_mode<all_cache_lines>, #hivm.data_cache_kind<out>)
    hivm.hir.finish_debug""")
