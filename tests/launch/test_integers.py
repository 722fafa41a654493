from support import run

ROWS = """
func.func @f(%p: !pto.ptr<f32>, %rows: i32, %first: index, %rounds: index, %per: index, %other: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %height = arith.index_cast %rows : i32 to index
  %view = pto.make_tensor_view %p, shape = [%height, %c8], strides = [%c8, %c1] : !pto.tensor_view<?x?xf32>
  %t = pto.alloc_tile : !pto.tile_buf<vec, 8x8xf32>
  scf.for %i = %c0 to %rounds step %c1 {
    %row = arith.subi %rounds, %c1 : index
    %col = arith.divsi %first, %per : index
    %part = pto.partition_view %view, offsets = [%row, %col], sizes = [%c8, %c8]
      : !pto.tensor_view<?x?xf32> -> !pto.partition_tensor_view<8x8xf32>
    pto.tload ins(%part) outs(%t)
  }
  return
}"""


def test_generated_integers_keep_a_sound_kernel_in_bounds():
    debugger = run(ROWS)
    chosen = {name: debugger[name].array for name in ("%rows", "%first", "%rounds", "%per", "%other")}
    assert chosen == {"%rows": 128, "%first": 0, "%rounds": 1, "%per": 1, "%other": 1}
    assert debugger["%t"].defined.all()


def test_a_given_integer_is_not_chosen():
    assert run(ROWS, rows=8)["%height"].array == 8
