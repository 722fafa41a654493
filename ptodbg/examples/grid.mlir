// A late dump in miniature: addresses and flags. Each block squares its own 32 numbers.
// Try: --grid 3; break vmul; continue; info cores; map; info sync
!gm = memref<?xf32, #hivm.address_space<gm>>
!part = memref<32xf32, strided<[1], offset: ?>, #hivm.address_space<gm>>
!ub = memref<32xf32, #hivm.address_space<ub>>

module attributes {hacc.target = #hacc.target<"Ascend910B1">} {
  func.func @square(%in: !gm, %out: !gm, %grid_x: i32, %grid_y: i32, %grid_z: i32)
      attributes {hacc.entry, mix_mode = "aiv"} {
    %c32 = arith.constant 32 : index
    %at_x = arith.constant 0 : i64
    %at_y = arith.constant 128 : i64
    %block = hivm.hir.get_block_idx -> i64
    %number = arith.index_cast %block : i64 to index
    %offset = arith.muli %number, %c32 : index
    %from = memref.reinterpret_cast %in to offset: [%offset], sizes: [32], strides: [1] : !gm to !part
    %to = memref.reinterpret_cast %out to offset: [%offset], sizes: [32], strides: [1] : !gm to !part
    %x = hivm.hir.pointer_cast(%at_x) : !ub
    %y = hivm.hir.pointer_cast(%at_y) : !ub

    hivm.hir.load ins(%from : !part) outs(%x : !ub)
    hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID0>]
    hivm.hir.vmul ins(%x, %x : !ub, !ub) outs(%y : !ub)
    hivm.hir.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    hivm.hir.wait_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]
    hivm.hir.store ins(%y : !ub) outs(%to : !part)
    return
  }
}
