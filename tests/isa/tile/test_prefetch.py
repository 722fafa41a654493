import pytest
from support import dps, run, tile

VIEW = "!pto.partition_tensor_view<2x8xf32>"


@pytest.mark.parametrize(("shape", "holds_it"), [("2x8xf32", True), ("1x8xf32", False)])
def test_only_a_tile_of_the_views_shape_is_left_holding_it(shape, holds_it):
    dst = run(dps("tprefetch", {"src": VIEW}, {"dst": tile(shape)}), src="ones", dst="zeros")["%dst"]
    assert (dst.defined == holds_it).all()
    assert (dst.array == 1).all() == holds_it


@pytest.mark.parametrize("ask", ["wait", "test"])
def test_an_asynchronous_prefetch_is_done_at_once(ask):
    context, event, session = "!pto.prefetch_async_context", "!pto.async_event", "!pto.async_session"
    text = f"""
        %ctx = pto.make_prefetch_async_context(%workspace : !pto.ptr<i8>) -> {context}
        %event = pto.tprefetch_async(%src, %ctx : !pto.partition_tensor_view<8xf32>, {context}) -> {event}
        %session = pto.get_prefetch_async_session %ctx : {context} -> {session}
        %done = pto.comm.{ask}_async_event(%event, %session : {event}, {session}) -> i1
    """
    assert run(text)["%done"].array
