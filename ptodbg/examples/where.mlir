// tl.where(x > 0, x, slope * x) as HIVM has it: a compare, then a select.
// Try: nd, then Enter; p %positive; why %y[0, 3]; help vsel
func.func @leaky_relu(%in: memref<4x8xf32>, %out: memref<4x8xf32>) attributes {hacc.entry} {
  %zero = arith.constant 0.0 : f32
  %slope = arith.constant 0.125 : f32
  %x = bufferization.to_tensor %in restrict : memref<4x8xf32>
  %flags = tensor.empty() : tensor<4x8xi1>
  %empty = tensor.empty() : tensor<4x8xf32>
  %positive = hivm.hir.vcmp ins(%x, %zero : tensor<4x8xf32>, f32) outs(%flags : tensor<4x8xi1>)
      compare_mode = <gt> -> tensor<4x8xi1>
  %leak = hivm.hir.vmul ins(%x, %slope : tensor<4x8xf32>, f32) outs(%empty : tensor<4x8xf32>) -> tensor<4x8xf32>
  %y = hivm.hir.vsel ins(%positive, %x, %leak : tensor<4x8xi1>, tensor<4x8xf32>, tensor<4x8xf32>)
      outs(%empty : tensor<4x8xf32>) -> tensor<4x8xf32>
  hivm.hir.store ins(%y : tensor<4x8xf32>) outs(%out : memref<4x8xf32>)
  return
}
