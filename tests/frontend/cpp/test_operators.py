"""What the build of an Ascend C operator gives its kernel."""

import numpy as np
import pytest

import ptodbg
from ptodbg.program.findings import Error, UsageError

HEAD = """#include "kernel_operator.h"
using namespace AscendC;
struct Part { int32_t rows; int32_t steps[3]; };
struct Tiling { int32_t count; Part part; };
struct Wide { int64_t count; };
"""


def operator(body, before=""):
    return (
        f"{HEAD}{before}\n__global__ __aicore__ void op(GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {{\n"
        f"auto out = (__gm__ int32_t*)y;\n{body}\n}}"
    )


def opened(text, tiling=(7, 2, 3, 4, 5), defines=None, **args):
    given = {} if tiling is None else {"tiling": np.array(tiling, np.int32)}
    return ptodbg.loads(text, args={"y": np.zeros(8, np.int32), **given, **args}, defines=defines or {})


def outputs(text, **options):
    (debugger := opened(text, **options)).run()
    assert debugger.findings == []
    return debugger[0].array.tolist()


def test_every_way_to_get_at_the_tiling():
    text = operator(
        """REGISTER_TILING_DEFAULT(Tiling);
        out[0] = early(tiling);
        GET_TILING_DATA_WITH_STRUCT(Part, named, tiling);
        GET_TILING_DATA_MEMBER(Tiling, part, part, tiling);
        GET_TILING_DATA_PTR_WITH_STRUCT(Tiling, pointer, tiling);
        COPY_TILING_WITH_STRUCT(Part, &pointer->part, copy);
        COPY_TILING_WITH_ARRAY(int32_t, 3, pointer->part.steps, steps);
        out[1] = named.steps[0]; out[2] = part.rows; out[3] = pointer->part.steps[2];
        out[4] = copy->steps[1]; out[5] = (*steps)[0];""",
        "__aicore__ inline int early(GM_ADDR at) { GET_TILING_DATA(data, at); return data.count; }",
    )
    assert outputs(text)[:6] == [7, 2, 2, 5, 4, 3]


def test_keys_types_and_formats():
    text = operator(
        """REGISTER_TILING_DEFAULT(Tiling);
        REGISTER_TILING_FOR_TILINGKEY("TILING_KEY_VAR > 10", Wide);
        KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
        GET_TILING_DATA(data, tiling);
        ASSERT_MSG(data.count, "it is %d", data.count);
        out[2] = sqrt(49.0f);
        ASCENDC_ASSERT(false, { KERNEL_LOG(KERNEL_ERROR, "only in a debug build"); });
        if (TILING_KEY_IS(1)) out[0] = 1;
        else if (TILING_KEY_LIST(11, 12)) out[0] = sizeof(data);
        #if ORIG_DTYPE_X == DT_FLOAT16 && FORMAT_X == FORMAT_FRACTAL_NZ
        out[1] = sizeof(DTYPE_Y) + sizeof(TypeFromId<DT_INT8>::type);
        #endif"""
    )
    defines = {"TILING_KEY_VAR": "12", "DTYPE_X": "half", "ORIG_DTYPE_Y": "DT_INT64", "FORMAT_X": "29"}
    assert outputs(text, defines=defines)[:3] == [8, 9, 7]


def test_the_users_workspace_follows_the_systems():
    text = operator("out[0] = GetUserWorkspace(workspace) - GetSysWorkSpacePtr();")
    assert outputs(text)[0] == 16 << 20
    text = operator(
        """GET_TILING_DATA_WITH_STRUCT(Tiling, data, tiling);
        *(__gm__ int*)workspace = data.count;
        out[0] = *(__gm__ int*)GetUserWorkspace(workspace);
        out[1] = *(__gm__ int*)(GetSysWorkSpacePtr() + (16 << 20));"""
    )
    assert outputs(text)[:2] == [7, 7]


def said(debugger):
    return " ".join(each.what for each in debugger.assumptions)


KEYED = operator(
    "if (TILING_KEY_IS(1)) out[0] = sizeof(DTYPE_X); else if (TILING_KEY_IS(WIDE)) out[0] = sizeof(DTYPE_Y);",
    "#define WIDE 2000UL",
)


@pytest.mark.parametrize(
    ("defines", "words"),
    [
        ({}, r"tiling key is not given.* 1 and 2000 \(WIDE\)"),
        ({"TILING_KEY_VAR": "1"}, "DTYPE_X is not given"),
        (
            {"TILING_KEY_VAR": "3", "DTYPE_X": "half"},
            r"key is 3.* 1 and 2000 \(WIDE\), so it would do nothing",
        ),
    ],
)
def test_says_what_the_build_would_have_defined(defines, words):
    with pytest.raises(Error, match=words):
        opened(KEYED, defines=defines)


def test_says_what_it_takes_for_a_define_that_is_missing():
    debugger = opened(operator("if (TILING_KEY_IS(5)) out[0] = 1;\n#if ORIG_DTYPE_X == DT_FLOAT\n#endif"))
    assert "key is 5" in said(debugger)
    assert "#if tests ORIG_DTYPE_X" in said(debugger)


COUNTING = """out[32 * (g_coreType == AIV ? 2 + GetBlockIdx() : GetBlockIdx())] = 1;"""


@pytest.mark.parametrize(
    ("mark", "macros", "cubes", "vectors"),
    [
        ("", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);", 0, 2),
        (
            "",
            "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY); KERNEL_TASK_TYPE(7, KERNEL_TYPE_AIC_ONLY);",
            2,
            0,
        ),
        (
            "",
            "KERNEL_TASK_TYPE(6, KERNEL_TYPE_AIC_ONLY); KERNEL_TASK_TYPE(7, KERNEL_TYPE_MIX_AIC_1_2);",
            2,
            4,
        ),
        ("__mix__(1, 1)", "", 2, 2),
    ],
)
def test_the_task_type_chooses_the_cores(mark, macros, cubes, vectors):
    other = "__global__ void other() { KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_0); }"
    text = f"{HEAD}{other}\n__global__ {mark} void op(__gm__ int* out) {{ {macros} {COUNTING} }}"
    options = {"entry": "op", "blocks": 2, "defines": {"TILING_KEY_VAR": "7"}}
    (debugger := ptodbg.loads(text, args={"out": np.zeros(192, np.int32)}, **options)).run()
    ran = debugger[0].array[::32]
    assert (ran[:2].sum(), ran[2:].sum()) == (cubes, vectors)


TEMPLATED = (
    HEAD
    + """#define FAST 3
ASCENDC_TPL_ARGS_DECL(Op, ASCENDC_TPL_UINT_DECL(mode, 8, ASCENDC_TPL_UI_MIX, 1, 0, 1, FAST));
ASCENDC_TPL_SEL(
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(mode, ASCENDC_TPL_UI_RANGE, 1, 0, 1)),
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIC_ONLY),
        ASCENDC_TPL_UINT_SEL(mode, ASCENDC_TPL_UI_LIST, FAST), ASCENDC_TPL_TILING_STRUCT_SEL(Wide)));
template <int mode> __global__ void op(__gm__ int* y, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(Tiling);
    GET_TILING_DATA(data, tiling);
    y[0] = sizeof(data); y[1] = g_coreType == AIC;
}"""
)


def test_an_instance_of_a_template_selects_its_struct_and_its_cores():
    args = {"y": np.zeros(2, np.int32), "tiling": np.zeros(5, np.int32)}
    (debugger := ptodbg.loads(TEMPLATED, args=args, entry="op<3>")).run()
    assert debugger[0].array.tolist() == [8, 1]
    with pytest.raises(Error, match="mode is 0 to 1 or 3"):
        ptodbg.loads(f"#ifdef __CCE_KT_TEST__\n__global__ void op() {{}}\n#endif\n{TEMPLATED}", args=args)


def test_the_launch_in_main_gives_the_entry_and_the_blocks():
    text = f"""{HEAD}constexpr int HALF = 2;
    __global__ void unused() {{}}
    template <typename T, int n> __global__ void fill(__gm__ int* y) {{
        y[32 * GetBlockIdx()] = n * sizeof(T);
    }}
    int main() {{
        using T = int16_t;
        constexpr int base = 5;
        constexpr int length = base + 1;
        uint32_t blocks = HALF * 2 - 1;
        fill<T, length><<<blocks, nullptr, stream>>>(y);
    }}"""
    (debugger := ptodbg.loads(text, args={"y": np.zeros(128, np.int32)})).run()
    assert debugger[0].array[::32].tolist() == [12, 12, 12, 0]
    changed = ptodbg.loads(text.replace("fill<T, length>", "blocks += argc; fill<T, length>"))
    assert "only one runs" in said(changed)


def test_an_operator_opens_from_its_repository(tmp_path):
    files = {
        "common/inc/op_kernel/platform.h": "#pragma once\nconstexpr int A = 1;",
        "math/base/op_kernel/arch35/base.h": "constexpr int B = 20;",
        "matmul/common/cmct/tile.h": '#include "../../inc/platform.h"\nconstexpr int C = 5000;',
        "conv/common/op_kernel/arch35/conv.h": "constexpr int D = 60000;",
        "norm/my_op/op_kernel/arch35/impl.h": """#include "../inc/platform.h"
            #include "cmct/tile.h"
            #include "../../common/arch35/conv.h"
            #include "../../base/arch35/base.h" """,
        "norm/my_op/op_host/my_op_tiling.cpp": '#include "../../shared/op_host/shared_tiling.h"',
        "norm/shared/op_host/shared_tiling.h": """namespace optiling {
            constexpr int RANK = 3;
            BEGIN_TILING_DATA_DEF(Inner) TILING_DATA_FIELD_DEF_ARR(int32_t, RANK, dims); END_TILING_DATA_DEF;
            BEGIN_TILING_DATA_DEF(Outer)
                TILING_DATA_FIELD_DEF(int32_t, count);
                TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
            END_TILING_DATA_DEF;
            REGISTER_TILING_DATA_CLASS(MyOp, Inner)
            REGISTER_TILING_DATA_CLASS(MyOp_4, Outer)
            }""",
        "norm/my_op/op_kernel/my_op.cpp": """#include "arch35/impl.h"
            __global__ void my_op(__gm__ int* y, GM_ADDR tiling) {
                GET_TILING_DATA(data, tiling);
                if (TILING_KEY_IS(4)) y[0] = A + B + C + D + data.inner.dims[2];
            }""",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    args = {"y": np.zeros(1, np.int32), "tiling": np.arange(6, dtype=np.int32) * 100}
    (debugger := ptodbg.load(tmp_path / name, args=args)).run()
    assert debugger[0].array[0] == 65421
    debugger.save(tmp_path / "run.ptotrace")
    (tmp_path / "norm").rename(tmp_path / "gone")
    assert ptodbg.load(tmp_path / "run.ptotrace")[0].array[0] == 65421


def test_the_cube_of_a_mixed_kernel_passes_over_vector_calls():
    text = f"""{HEAD}__simd_vf__ void twice(__ubuf__ float* at) {{
        Reg::RegTensor<float> r;
        auto all = Reg::CreateMask<float>();
        Reg::LoadAlign(r, at); Reg::Add(r, r, r, all); Reg::StoreAlign(at, r, all);
    }}
    __global__ __mix__(1, 2) void op(GM_ADDR x) {{
        TPipe pipe; TQue<TPosition::VECIN, 1> in; TQue<TPosition::VECOUT, 1> out;
        GlobalTensor<float> own;
        own.SetGlobalBuffer((__gm__ float*)x + GetBlockIdx() * 64, 64);
        pipe.InitBuffer(in, 1, 256); pipe.InitBuffer(out, 1, 256);
        auto a = in.AllocTensor<float>(), b = out.AllocTensor<float>();
        DataCopy(a, own, 64); in.EnQue(a); a = in.DeQue<float>();
        Adds(b, a, 1.0f, 64);
        asc_vf_call<twice>((__ubuf__ float*)b.GetPhyAddr());
        out.EnQue(b); b = out.DeQue<float>(); DataCopy(own, b, 64);
        in.FreeTensor(a); out.FreeTensor(b);
    }}"""
    (debugger := ptodbg.loads(text, args={"x": np.arange(128, dtype=np.float32)})).run()
    assert debugger.findings == []
    assert debugger[0].array.tolist() == [2 * (n + 1) for n in range(128)]


def test_with_host_code_the_data_types_are_enumerators():
    text = """#include "kernel_operator.h"
    typedef enum { DT_UNDEFINED = -1, FLOAT } printDataType;
    __global__ __aicore__ void op(GM_ADDR y) {
        auto out = (__gm__ int32_t*)y;
        out[0] = DT_UNDEFINED; out[1] = AscendC::DT_INT16; out[2] = AscendC::DataType::DT_BF16;
        out[3] = AscendC::FORMAT_ND;
    }"""
    assert outputs(text, tiling=None)[:4] == [-1, 5, 26, 2]


def test_another_chips_registration_is_not_taken():
    text = operator(
        """#if defined(__NPU_ARCH__) && (__NPU_ARCH__ == 2201 || __CCE_AICORE__ == 200)
        REGISTER_TILING_DEFAULT(Wide);
        #elif __CCE_AICORE__ == 310
        REGISTER_TILING_DEFAULT(Tiling);
        #else
        REGISTER_TILING_DEFAULT(Part);
        #endif
        out[0] = early(tiling);
        #if ASC_DEVKIT_MAJOR >= 9 && ASC_DEVKIT_VERSION_NUM >= 90000000
        out[1] = SYNC_AIV_FLAG;
        #endif""",
        '#include "math/erf.h"\n'
        "__aicore__ inline int early(GM_ADDR at) { GET_TILING_DATA(data, at); return sizeof(data); }",
    )
    assert outputs(text)[:2] == [20, 12]


SCENARIOS = """#include "kernel_operator.h"
template <typename T, int n> __global__ void fill(__gm__ int* y) { y[0] = n * sizeof(T); }
struct Shape { int rows, cols; };
template <typename T, int rows> void start() {
    constexpr Shape shape = {rows, 3};
    fill<T, shape.rows * shape.cols><<<1, nullptr, stream>>>(y);
}
int main() {
    constexpr int scenario = SCENARIO;
#if SCENARIO == 4
    start<int8_t, 4>();
#elif SCENARIO == 6
    constexpr auto chosen = []() {
        if constexpr (scenario == 6) return fill<int, 9>;
        else return fill<int, 1>;
    }();
    chosen<<<1, nullptr, stream>>>(y);
#else
    using T = std::conditional_t<(scenario < 2), int16_t, int64_t>;
    if constexpr (scenario == 1 || !(scenario != 2)) {
        constexpr int n = scenario >= 2 ? 7 : 5;
        fill<T, n><<<1, nullptr, stream>>>(y);
    } else if (scenario == 3) start<T, 2>();
    else { start<int, 1>(); start<int, 2>(); }
#endif
}"""


@pytest.mark.parametrize(
    ("scenario", "expected"), [(1, 5 * 2), (2, 7 * 8), (3, 2 * 3 * 8), (4, 4 * 3), (6, 9 * 4)]
)
def test_the_macros_choose_among_launches(scenario, expected):
    debugger = ptodbg.loads(SCENARIOS, args={"y": np.zeros(8, np.int32)}, defines={"SCENARIO": scenario})
    debugger.run()
    assert debugger[0].array[0] == expected


def test_several_launches_of_a_template_are_offered():
    with pytest.raises(UsageError, match=r"Choose with --entry: fill<int, .*, fill<int, "):
        ptodbg.loads(SCENARIOS, defines={"SCENARIO": 5})


def test_host_code_with_very_many_ways_to_a_launch_is_read_at_once():
    launches = "".join(f"if constexpr (key == {n}) go<{n}><<<2, nullptr, s>>>(out);\n" for n in range(12))
    layers = "".join(
        f"template <int n> void layer{depth + 1}() {{ {f'layer{depth}<n>(); ' * 30} }}\n"
        for depth in range(3)
    )
    text = f"""template <int n> __global__ __aicore__ void go(__gm__ int* out) {{ out[16 * block_idx] = n; }}
    template <int key> void go(int* out, void* s) {{ {launches} }}
    template <int n> void layer0() {{ go<n>(nullptr, nullptr); }}
    {layers}"""
    (debugger := ptodbg.loads(text, entry="go<7>")).run(to_end=True)
    assert debugger["out"].array[0] == 7
