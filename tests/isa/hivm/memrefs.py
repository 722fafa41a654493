"""Shorthand for HIVM programs that place their buffers."""


def memref(shape, space="gm", layout=None):
    parts = [shape, *([f"strided<{layout}>"] if layout else []), f"#hivm.address_space<{space}>"]
    return f"memref<{', '.join(parts)}>"


def constants(type="index", **numbers):
    return "".join(f"%{name} = arith.constant {number} : {type}\n" for name, number in numbers.items())


def placed(name, type, address):
    return constants("i64", **{f"{name}_at": address}) + (
        f"%{name} = hivm.hir.pointer_cast(%{name}_at) : {type}\n"
    )


def move(op, src, src_type, dst, dst_type, options="", attributes=""):
    return f"hivm.hir.{op} {attributes} ins(%{src} : {src_type}) outs(%{dst} : {dst_type}) {options}\n"


def kernel(body, name="kernel", core=None, **parameters):
    listed = ", ".join(f"%{name}: {type}" for name, type in parameters.items())
    mark = f"attributes {{hivm.func_core_type = #hivm.func_core_type<{core}>}}" if core else ""
    return f"func.func @{name}({listed}) {mark} {{\n{body}\nreturn\n}}\n"
