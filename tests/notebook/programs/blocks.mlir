// Each block squares its own 4×16×96 numbers in place.
!gm = memref<?xf16, #hivm.address_space<gm>>
!part = memref<4x16x96xf16, strided<[1536, 96, 1], offset: ?>, #hivm.address_space<gm>>
!ub = memref<4x16x96xf16, #hivm.address_space<ub>>

module attributes {hacc.target = #hacc.target<"Ascend910_9589">} {
  func.func @square(%in: !gm, %out: !gm, %grid_x: i32, %grid_y: i32, %grid_z: i32)
      attributes {hacc.entry, mix_mode = "aiv"} {
    %count = arith.constant 6144 : index
    %at_x = arith.constant 0 : i64
    %block = hivm.hir.get_block_idx -> i64
    %number = arith.index_cast %block : i64 to index
    %offset = arith.muli %number, %count : index
    %from = memref.reinterpret_cast %in to offset: [%offset], sizes: [4, 16, 96], strides: [1536, 96, 1] : !gm to !part
    %to = memref.reinterpret_cast %out to offset: [%offset], sizes: [4, 16, 96], strides: [1536, 96, 1] : !gm to !part
    %x = hivm.hir.pointer_cast(%at_x) : !ub

    hivm.hir.load ins(%from : !part) outs(%x : !ub)
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.vmul ins(%x, %x : !ub, !ub) outs(%x : !ub)
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    hivm.hir.store ins(%x : !ub) outs(%to : !part)
    return
  }
}
