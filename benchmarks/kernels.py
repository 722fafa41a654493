"""The benchmarks' programs, each with the same work in bare NumPy, tile by tile."""

import re
from pathlib import Path

import numpy as np
from ml_dtypes import bfloat16


def constants(*numbers: int) -> str:
    return "\n".join(f"%c{number} = arith.constant {number} : index" for number in numbers)


def view(name: str, rows: int, cols: int, element: str) -> str:
    return (
        f"%{name}_view = pto.make_tensor_view %{name}, shape = [%c{rows}, %c{cols}],"
        f" strides = [%c{cols}, %c1]"
        f" : !pto.tensor_view<?x?x{element}>"
    )


def window(name: str, of: str, offsets: str, rows: int, cols: int, element: str) -> str:
    return (
        f"%{name} = pto.partition_view %{of}_view, offsets = [{offsets}], sizes = [%c{rows}, %c{cols}]"
        f" : !pto.tensor_view<?x?x{element}> -> !pto.partition_tensor_view<{rows}x{cols}x{element}>"
    )


_FRACTALS = {
    "mat": "col_major, slayout=row_major, fractal=512",
    "left": "col_major, slayout=row_major, fractal=512",
    "right": "row_major, slayout=col_major, fractal=512",
    "acc": "col_major, slayout=row_major, fractal=1024",
}


class _Emitter:
    """Writes as PyPTO does: a new tile at a planned address for each result, and every offset worked out."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.types: dict[str, str] = {}

    def value(self, op: str, type: str) -> str:
        name = f"%{len(self.types)}"
        self.types[name] = type.rpartition("-> ")[2]
        self.lines.append(f"{name} = {op} : {type}")
        return name

    def tile(self, address: int, rows: int, cols: int, element: str = "f32", memory: str = "vec") -> str:
        layout = _FRACTALS.get(
            memory, f"{'col' if cols == 1 else 'row'}_major, slayout=none_box, fractal=512"
        )
        return self.value(
            f"pto.alloc_tile addr = %at{address} valid_row = %c{rows} valid_col = %c{cols}",
            f"!pto.tile_buf<loc={memory}, dtype={element}, rows={rows}, cols={cols}, v_row=?, v_col=?, "
            f"blayout={layout}, pad=0>",
        )

    def start(self, size: int, number: int) -> str:
        """Of the chunk that comes so many after that of the loop's round."""
        start = self.value(f"arith.muli %round, %c{size}", "index")
        start = self.value(f"arith.addi {start}, %c{size * number}", "index")
        return self.value(f"arith.maxsi {start}, %c0", "index")

    def part(self, of: str, offsets: str, rows: int, cols: int, element: str) -> str:
        return self.value(
            f"pto.partition_view %{of}_view, offsets = [{offsets}], sizes = [%c{rows}, %c{cols}]",
            f"!pto.tensor_view<?x?x{element}> -> !pto.partition_tensor_view<{rows}x{cols}x{element}>",
        )

    def chunk(self, of: str, rows: int, element: str, number: int) -> str:
        return self.part(of, f"%c0, {self.start(512, number)}", rows, 512, element)

    def function(self, head: str, views: list[str]) -> str:
        body = "\n".join([*views, *self.lines])
        numbers, addresses = (sorted({*map(int, re.findall(rf"%{kind}(\d+)", body))}) for kind in ("c", "at"))
        planned = [f"%at{at} = arith.constant {at} : i64" for at in addresses]
        return "\n".join([f"func.func {head} {{", constants(*numbers), *planned, body, "return", "}"])

    def op(self, name: str, out: str, *ins: str, options: str = "") -> str:
        typed = f"{', '.join(ins)} {options} : {', '.join(self.types[each] for each in ins)}"
        self.lines.append(f"pto.{name} ins({typed}) outs({out} : {self.types[out]})")
        return out

    def convert(self, out: str, source: str) -> str:
        return self.op("tcvt", out, source, options="{rmode = #pto<round_mode ROUND>}")


def rmsnorm_program() -> str:
    """Each loop is unrolled four times."""
    e, loop = _Emitter(), "scf.for %round = %c0 to %c16 step %c4 {"
    narrow, gains = [16384 * n for n in range(4)], [65536 + 2048 * n for n in range(4)]
    wide, scratch, sums, total = 73728, 106496, 139264, 139328
    e.op("texpands", e.tile(total, 1, 16), e.value("arith.constant 0.0", "f32"))
    e.lines.append(loop)
    for x in [
        e.op("tload", e.tile(narrow[n], 16, 512, "bf16"), e.chunk("x", 16, "bf16", n)) for n in range(4)
    ]:
        v = e.convert(e.tile(wide, 16, 512), x)
        v = e.op("tmul", e.tile(wide, 16, 512), v, v)
        e.op("trowsum", e.tile(sums, 16, 1), v, e.tile(scratch, 16, 512))
        e.op("tadd", e.tile(total, 1, 16), e.tile(total, 1, 16), e.tile(sums, 1, 16))
    e.lines.append("}")
    mean = e.op(
        "tmuls", e.tile(total, 1, 16), e.tile(total, 1, 16), e.value("arith.constant 1.220703125e-4", "f32")
    )
    e.op("trsqrt", e.tile(total, 1, 16), mean)
    scale = e.tile(total, 16, 1)
    e.lines.append(loop)
    xs = [e.op("tload", e.tile(narrow[n], 16, 512, "bf16"), e.chunk("x", 16, "bf16", n)) for n in range(4)]
    gs = [e.op("tload", e.tile(gains[n], 1, 512), e.chunk("gain", 1, "f32", n)) for n in range(4)]
    for n in range(4):
        v = e.convert(e.tile(wide, 16, 512), xs[n])
        v = e.op("trowexpandmul", e.tile(wide, 16, 512), v, scale)
        v = e.op("tcolexpandmul", e.tile(wide, 16, 512), v, gs[n])
        e.op("tstore", e.chunk("out", 16, "bf16", n), e.convert(e.tile(wide, 16, 512, "bf16"), v))
    e.lines.append("}")
    views = [view("x", 16, 8192, "bf16"), view("gain", 1, 8192, "f32"), view("out", 16, 8192, "bf16")]
    return e.function("@rmsnorm(%x: !pto.ptr<bf16>, %gain: !pto.ptr<f32>, %out: !pto.ptr<bf16>)", views)


def rmsnorm(x: np.ndarray, gain: np.ndarray, out: np.ndarray) -> None:
    total = np.zeros((16, 1), np.float32)
    for k in range(0, 8192, 512):
        v = x[:, k : k + 512].copy().astype(np.float32)
        total += (v * v).sum(axis=1, keepdims=True)
    scale = 1 / np.sqrt(total / 8192)
    for k in range(0, 8192, 512):
        v = x[:, k : k + 512].copy().astype(np.float32)
        out[:, k : k + 512] = (v * scale * gain[:, k : k + 512].copy()).astype(bfloat16)


def matmul_program(weight_cols: int) -> str:
    """It uses the weight's first 256 columns."""
    e = _Emitter()
    e.lines.append("scf.for %round = %c0 to %c64 step %c1 {")
    k = e.start(128, 0)
    a = e.op("tload", e.tile(0, 16, 128, "bf16", "mat"), e.part("a", f"%c0, {k}", 16, 128, "bf16"))
    b = e.op("tload", e.tile(4096, 128, 256, "bf16", "mat"), e.part("b", f"{k}, %c0", 128, 256, "bf16"))
    a = e.op("tmov", e.tile(0, 16, 128, "bf16", "left"), a)
    b = e.op("tmov", e.tile(0, 128, 256, "bf16", "right"), b)
    total = e.tile(0, 16, 256, "f32", "acc")
    e.lines += ["%first = arith.cmpi eq, %round, %c0 : index", "scf.if %first {"]
    e.op("tmatmul", total, a, b)
    e.lines.append("} else {")
    e.op("tmatmul.acc", total, total, a, b)
    e.lines += ["}", "}"]
    e.op("tstore", e.part("out", "%c0, %c0", 16, 256, "f32"), e.tile(0, 16, 256, "f32", "acc"))
    views = [view("a", 16, 8192, "bf16"), view("b", 8192, weight_cols, "bf16"), view("out", 16, 256, "f32")]
    return e.function("@matmul(%a: !pto.ptr<bf16>, %b: !pto.ptr<bf16>, %out: !pto.ptr<f32>)", views)


def matmul(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    total = np.zeros((16, 256), np.float32)
    for k in range(0, 8192, 128):
        left, right = a[:, k : k + 128].copy().copy(), b[k : k + 128].copy().copy()  # To L1, then to L0.
        total += left.astype(np.float32) @ right.astype(np.float32)
    out[...] = total


LANES = f"""
!ub = !pto.ptr<f32, ub>
!reg = !pto.vreg<64xf32>
func.func @lanes(%x: !ub, %out: !ub, %rounds: index) {{
  {constants(0, 1, 64, 16384)}
  pto.vecscope {{
    %all = pto.pset_b32 "PAT_ALL" : !pto.mask<b32>
    scf.for %round = %c0 to %rounds step %c1 {{
      scf.for %i = %c0 to %c16384 step %c64 {{
        %v = pto.vlds %x[%i] : !ub -> !reg
        %sum = pto.vadd %v, %v, %all : !reg, !reg, !pto.mask<b32> -> !reg
        pto.vsts %sum, %out[%i], %all : !reg, !ub, !pto.mask<b32>
      }}
    }}
  }}
  return
}}
"""


LANES_IN_CPP = """
#include "kernel_operator.h"
using namespace AscendC;
__simd_vf__ inline void lanes(__ubuf__ float* x, __ubuf__ float* out, uint16_t rounds)
{
    Reg::RegTensor<float> v, sum;
    Reg::MaskReg all = Reg::CreateMask<float>();
    for (uint16_t round = 0; round < rounds; ++round) {
        for (uint16_t i = 0; i < 256; ++i) {
            Reg::LoadAlign(v, x + i * 64);
            Reg::Add(sum, v, v, all);
            Reg::StoreAlign(out + i * 64, sum, all);
        }
    }
}
"""


def lanes(x: np.ndarray, out: np.ndarray, rounds: int) -> None:
    for _ in range(rounds):
        for i in range(0, 16384, 64):
            v = x[i : i + 64].copy()
            out[i : i + 64] = v + v


def long_program(lines: int) -> str:
    """As a compiler prints it: mostly constants, index arithmetic and allocations, with full types."""
    tile = (
        "!pto.tile_buf<loc=vec, dtype=f32, rows=16, cols=64, v_row=?, v_col=?, blayout=row_major, "
        "slayout=none_box, fractal=512, pad=0>"
    )
    body = "".join(
        f"%k{i} = arith.constant {i % 32 * 4096} : i64\n"
        f"%n{i} = arith.muli %c16, %c64 : index\n"
        f"%t{i} = pto.alloc_tile addr = %k{i} valid_row = %c16 valid_col = %c64 : {tile}\n"
        f"pto.tadd ins(%t{i}, %t{i} : {tile}, {tile}) outs(%t{i} : {tile})\n"
        for i in range(lines // 4)
    )
    return f"func.func @long() {{\n{constants(16, 64)}\n{body}return\n}}"


OPERATOR = Path(__file__).with_name("norm.asc")


def chain_of_tasks(count: int) -> str:
    """An orchestration for the `tasks` example's kernels, with each task written out as PyPTO does."""
    tasks = "".join(
        f"""
    uint32_t t{n}_ci_shapes[2] = {{8, 16}};
    TensorCreateInfo t{n}_ci(t{n}_ci_shapes, 2, DataType::FLOAT32);
    TaskOutputTensors alloc_{n} = alloc_tensors(t{n}_ci);
    const ChipTensor& t{n} = alloc_{n}.get_ref(0);
    // Task {n}: scale
    CoreTaskArgs params_t{n};
    params_t{n}.add_input(t{n - 1});
    params_t{n}.add_output(t{n});
    params_t{n}.add_scalar(gain);
    PTO2TaskId deps_t{n}[1] = {{last}};
    params_t{n}.set_dependencies(deps_t{n}, {int(n > 1)});
    last = rt_submit_aiv_task(0, params_t{n}).task_id();"""
        for n in range(1, count + 1)
    )
    return f"""#include "pto_orchestration_api.h"
extern "C" void aicpu_orchestration_entry(const ChipTaskArgs& orch_args) {{
    const ChipTensor& t0 = orch_args.tensor(0).ref();
    float gain = from_u64<float>(orch_args.scalar(0));
    PTO2TaskId last = PTO2TaskId::invalid();{tasks}
}}
"""


def _own_rows(step: int) -> str:
    """`%first` and `%stride`, for blocks that take so many rows at a time, in turn."""
    return f"""%id = pto.get_block_idx
  %count = pto.get_block_num
  %block = arith.index_cast %id : i64 to index
  %blocks = arith.index_cast %count : i64 to index
  %first = arith.muli %block, %c{step} : index
  %stride = arith.muli %blocks, %c{step} : index"""


DOUBLING = f"""
func.func @doubling(%x: !pto.ptr<f32>, %out: !pto.ptr<f32>) {{
  {constants(0, 1, 16, 1024, 16384)}
  {_own_rows(16)}
  {view("x", 16384, 1024, "f32")}
  {view("out", 16384, 1024, "f32")}
  %tile = pto.alloc_tile : !pto.tile_buf<vec, 16x1024xf32>
  %twice = pto.alloc_tile : !pto.tile_buf<vec, 16x1024xf32>
  scf.for %row = %first to %c16384 step %stride {{
    {window("from", "x", "%row, %c0", 16, 1024, "f32")}
    {window("to", "out", "%row, %c0", 16, 1024, "f32")}
    pto.tload ins(%from) outs(%tile)
    pto.tadd ins(%tile, %tile) outs(%twice)
    pto.tstore ins(%twice) outs(%to)
  }}
  return
}}
"""


def square_matmul_program(n: int) -> str:
    """In tiles of 128 by 128."""
    nz = "blayout=col_major, slayout=row_major"
    return f"""
func.func @matmul(%a: !pto.ptr<f16>, %b: !pto.ptr<f16>, %out: !pto.ptr<f32>) {{
  {constants(0, 1, 128, n)}
  {_own_rows(128)}
  {view("a", n, n, "f16")}
  {view("b", n, n, "f16")}
  {view("out", n, n, "f32")}
  %a1 = pto.alloc_tile : !pto.tile_buf<mat, 128x128xf16, {nz}>
  %b1 = pto.alloc_tile : !pto.tile_buf<mat, 128x128xf16, {nz}>
  %a0 = pto.alloc_tile : !pto.tile_buf<left, 128x128xf16, {nz}>
  %b0 = pto.alloc_tile : !pto.tile_buf<right, 128x128xf16, slayout=col_major>
  %acc = pto.alloc_tile : !pto.tile_buf<acc, 128x128xf32, {nz}, fractal=1024>
  scf.for %i = %first to %c{n} step %stride {{
    scf.for %j = %c0 to %c{n} step %c128 {{
      scf.for %k = %c0 to %c{n} step %c128 {{
        {window("left", "a", "%i, %k", 128, 128, "f16")}
        {window("right", "b", "%k, %j", 128, 128, "f16")}
        pto.tload ins(%left) outs(%a1)
        pto.tload ins(%right) outs(%b1)
        pto.tmov ins(%a1) outs(%a0)
        pto.tmov ins(%b1) outs(%b0)
        %is_first = arith.cmpi eq, %k, %c0 : index
        scf.if %is_first {{
          pto.tmatmul ins(%a0, %b0) outs(%acc)
        }} else {{
          pto.tmatmul.acc ins(%acc, %a0, %b0) outs(%acc)
        }}
      }}
      {window("to", "out", "%i, %j", 128, 128, "f32")}
      pto.tstore ins(%acc) outs(%to)
    }}
  }}
  return
}}
"""


THREADS = """
__global__ void rounds(float* x, float* out) {
    __ubuf__ float shared[1024];
    int t = threadIdx.x;
    float own = x[t];
    for (int round = 0; round < 50; round++) {
        own = t % 3 ? own * 0.5f + 1 : expf(-own);
        shared[t] = own + asc_shfl_xor(own, 1);
        asc_syncthreads();
        own = shared[blockDim.x - 1 - t] * 0.5f;
        asc_syncthreads();
    }
    out[t] = own;
}
"""
