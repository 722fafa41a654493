"""What the build of an Ascend C operator gives its kernel."""

import numpy as np

import ptodbg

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
        ASCENDC_ASSERT(false, { KERNEL_LOG(KERNEL_ERROR, "only in a debug build"); });
        if (TILING_KEY_IS(1)) out[0] = 1;
        else if (TILING_KEY_LIST(11, 12)) out[0] = sizeof(data);
        #if ORIG_DTYPE_X == DT_FLOAT16 && FORMAT_X == FORMAT_FRACTAL_NZ
        out[1] = sizeof(DTYPE_Y) + sizeof(TypeFromId<DT_INT8>::type);
        #endif"""
    )
    defines = {"TILING_KEY_VAR": "12", "DTYPE_X": "half", "ORIG_DTYPE_Y": "DT_INT64", "FORMAT_X": "29"}
    assert outputs(text, defines=defines)[:2] == [8, 9]


def test_the_users_workspace_follows_the_systems():
    text = operator("out[0] = GetUserWorkspace(workspace) - GetSysWorkSpacePtr();")
    assert outputs(text)[0] == 16 << 20
