import numpy as np
import pytest
from transfers import BYTES, NORMAL, UPDATE, assert_stores, first_finding

BLOCKS, BY_BLOCK = BYTES.reshape(-1, 32), "DataCopyMode::DATA_BLOCK_COPY"
COMBINATIONS = [
    ("half", "u2", "One", "uint16_t", "One"),
    ("float", "u4", "One", "uint32_t", "One"),
    ("int64_t", "u8", "One", "uint32_t", "One"),
    ("int64_t", "u8", "Two", "uint32_t", "One"),
    ("uint64_t", "u8", "One", "uint64_t", "One"),
    ("uint64_t", "u8", "One", "uint64_t", "Two"),
    ("complex64", "u8", "Two", "uint64_t", "Two"),
]


def with_indices(indices, type, trait="One"):
    """The text that loads them into `index`, and a source that holds them in its second half."""
    data = np.asarray(indices, type.removesuffix("_t")).view(np.uint8)
    text = f"RegTensor<{type}, RegTraitNum{trait}> index; LoadAlign(index, (__ubuf__ {type}*)(from + 1024));"
    return text, np.r_[BYTES[:1024], np.pad(data, (0, 1024 - data.size))]


@pytest.mark.parametrize(("type", "dtype", "trait", "index_type", "index_trait"), COMBINATIONS)
def test_gather_and_scatter(type, dtype, trait, index_type, index_trait):
    data = BYTES.view(dtype)
    count = {"One": 256, "Two": 512}[trait] // data.itemsize - 3
    indices = np.random.default_rng(2).permutation(128)[:count]
    start, source = with_indices(indices, index_type, index_trait)
    start += f"n = {count}; m = UpdateMask<T, RegTraitNum{trait}>(n);"
    assert_stores(
        data[indices], start + "Gather(r, src, index, m); StoreAlign(dst, r, all);", type, trait, source
    )
    scattered = np.zeros(128, dtype)
    scattered[indices] = data[:count]
    assert_stores(scattered, start + "LoadAlign(r, src); Scatter(dst, r, index, m);", type, trait, source)


def test_bytes_take_16_bit_lanes():
    start, source = with_indices(np.arange(128)[::-1], "uint16_t")
    gather = "DataCopyGather(r, (__ubuf__ int8_t*)from, index, all); StoreAlign(dst, r, all);"
    assert_stores(BYTES[127::-1].astype("u2"), start + gather, "int16_t", source=source)
    scatter = "LoadAlign(r, src); DataCopyScatter(dst, r, index, all);"
    assert_stores(BYTES[254::-2], start + scatter, source=source)


def test_gather_of_blocks():
    order = np.array([9, 0, 3, 3, 30, 1, 2, 7])
    start, source = with_indices(32 * order, "uint32_t")
    body = start + "GatherB(r, src, index, all); StoreAlign(dst, r, all);"
    assert_stores(BLOCKS[order], body, "int64_t", source=source)


@pytest.mark.parametrize(
    ("body", "expected"),
    {
        f"LoadAlign<T, {BY_BLOCK}>(r, src, 2, all);": BLOCKS[:16:2],
        f"n = 17; m = UpdateMask<T>(n); LoadAlign<T, {BY_BLOCK}>(r, src, 40, m);": BLOCKS[[0, 40]],
        f"LoadAlign<T, {BY_BLOCK}, {NORMAL}>(r, src, 2, 3, all);": BLOCKS[3:19:2],
        f"LoadAlign<T, {BY_BLOCK}, {UPDATE}>(r, src, 2, 3, all); LoadAlign(r, src);": BLOCKS[3:11],
    }.items(),
)
def test_strided_loads(body, expected):
    assert_stores(expected, body + "StoreAlign(dst, r, all);", "half")


def test_strided_stores():
    body = f"""LoadAlign(r, src); StoreAlign<T, {BY_BLOCK}, {UPDATE}>(dst, r, 2, 1, all);
               StoreAlign<T, {BY_BLOCK}>(dst, r, 2, all);"""
    assert_stores(BLOCKS[:8].repeat(2, axis=0), body, "half")


@pytest.mark.parametrize(
    ("body", "trait", "words"),
    [
        ("RegTensor<uint16_t> index; Gather(r, src, index, all);", "One", "index is uint16_t for b8"),
        ("RegTensor<uint64_t> index; Scatter(dst, r, index, all);", "Two", "a lane for each"),
        (f"LoadAlign<T, {BY_BLOCK}>(r, src, 1, all);", "One", "at most 32 bits"),
    ],
)
def test_rules(body, trait, words):
    assert words in first_finding(body, "int64_t", trait).message


def test_a_block_stride_has_16_bits():
    body = f"LoadAlign<T, {BY_BLOCK}>(r, src, 65537, all);"
    assert "from 0 to 65535" in first_finding(body, "half", "One").message
