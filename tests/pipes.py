"""The parts of a kernel whose cube and vector cores pass tiles through a pipe."""

from kernels import pair
from support import tile

NZ = ("blayout=col_major", "slayout=row_major")


def acc(shape, *fields):
    return tile(shape, *fields, *NZ, "fractal=1024", loc="acc")


def piped(cube, vector, parameters="", *, target="a5", dir_mask=1, slot_size=2048, options="", size=16384):
    """Each side may use pipe 0. On a2a3 it goes through %ring."""

    def end(side, own, location, other, peer):
        ring = "gm_slot_buffer = %ring : !pto.ptr<f32>," * (target == "a2a3")
        return f"""
            %{own} = pto.reserve_buffer
                {{name = "{own}", size = {size}, location = <{location}>, auto = true}} -> i32
            %{other} = pto.import_reserved_buffer {{name = "{other}", peer_func = @{peer}}} -> i32
            pto.{side}_initialize_pipe {{dir_mask = {dir_mask}, slot_size = {slot_size} {options}}}
                ({ring} c2v_consumer_buf = %down : i32, v2c_consumer_buf = %up : i32)
        """

    return pair(
        end("aic", "up", "mat", "down", "k_aiv") + cube,
        end("aiv", "down", "vec", "up", "k_aic") + vector,
        ", ".join(filter(None, [parameters, "%ring: !pto.ptr<f32>"])),
    )


def held(execution, core, name):
    """The valid region of a tile as one core last saw it, all of which must be defined."""
    execution.selected_core = execution.cores[core]
    contents = execution.contents(name)
    rows, cols = contents.valid.any(1).sum(), contents.valid.any(0).sum()
    assert contents.defined[:rows, :cols].all()
    return contents.stored[:rows, :cols]
