"""Small MLIR files, with the standard library alone."""

import struct


def hex_of(*numbers):
    return struct.pack(f"<{len(numbers)}f", *numbers).hex().upper()


WEIGHTS = f"""
module @weights {{
  util.global private @far = #stream.parameter.named<"model"::"far"> : tensor<2xf32>
  func.func @main() -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<3x4xf32>, tensor<3xi1>) {{
    %list = arith.constant dense<[1.5, 0xFF800000]> : tensor<2xf32>
    %blob = "tosa.const"() <{{values = dense<"0x{hex_of(3, -4)}"> : tensor<2xf32>}}> : () -> tensor<2xf32>
    %kept = stablehlo.constant dense_resource<fc.bias> : tensor<2xf32>
    %splat = stablehlo.constant dense<2.500000e-01> : tensor<3x4xf32>
    %bits = stablehlo.constant dense<"0x05"> : tensor<3xi1>
    %gone = arith.constant dense_resource<__elided__> : tensor<10x10xf32>
    %far = util.global.load @far : tensor<2xf32>
    return %list, %blob, %kept, %splat, %bits
      : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<3x4xf32>, tensor<3xi1>
  }}
}}
{{-#
  dialect_resources: {{ builtin: {{ fc.bias: "0x04000000{hex_of(5, 6)}" }} }}
#-}}
"""

LOOP = """
#loc1 = loc("x")
func.func public @main(%arg0: tensor<3x3xf32> {jax.arg_info = "x"} loc(#loc1)) -> tensor<3x3xf32> {
  %c = stablehlo.constant dense<0> : tensor<i32>
  %0:2 = stablehlo.while(%i = %c, %y = %arg0) : tensor<i32>, tensor<3x3xf32>
   cond {
    %n = stablehlo.constant dense<2> : tensor<i32>
    %1 = stablehlo.compare  LT, %i, %n,  SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %1 : tensor<i1>
  } do {
    %one = stablehlo.constant dense<1> : tensor<i32>
    %1 = stablehlo.add %i, %one : tensor<i32>
    %2 = func.call @times(%y, %arg0) : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
    stablehlo.return %1, %2 : tensor<i32>, tensor<3x3xf32>
  } loc(#loc3)
  %3 = stablehlo.negate %0#1 : tensor<3x3xf32> loc("net/head/neg")
  return %3 : tensor<3x3xf32>
}
func.func private @times(%a: tensor<3x3xf32>, %b: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
  return %0 : tensor<3x3xf32>
}
#loc2 = loc("src/model.py":12:4)
#loc3 = loc("net/power/while"(#loc2))
"""

UNKNOWN = """
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<2x?xf32>) -> tensor<4xi8>, sym_name = "f"}> ({
  ^bb0(%x: tensor<2x?xf32>):
    %a:2 = "my.pair"(%x) ({
    ^bb0(%in: f32):
      %sum = "my.inner"(%in, %x) : (f32, tensor<2x?xf32>) -> f32
      "my.yield"(%sum) : (f32) -> ()
    }) {mode = #my<mode fast>, sizes = array<i64: 1, 2>} : (tensor<2x?xf32>) -> (tensor<2xf16>, !my.handle<3>)
    %b = my.odd %a#0 with [%a#1] level = 3 : tensor<2xf16>, !my.handle<3> -> tensor<4xi8>
    "func.return"(%b) : (tensor<4xi8>) -> ()
  }) : () -> ()
}) : () -> ()
"""

LINALG = """
#all = affine_map<(d0, d1) -> (d0, d1)>
#row = affine_map<(d0, d1) -> (d0, 0)>
func.func @main(%x: tensor<3x4xf32>, %w: tensor<5x4xf32>) -> (tensor<3x5xf32>, tensor<3x1xf32>, tensor<4x3xf32>) {
  %zero = arith.constant 0.000000e+00 : f32
  %ones = arith.constant dense<1.0> : tensor<3x5xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
      affine_map<(m, n, k) -> (m, n)>], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x, %w : tensor<3x4xf32>, tensor<5x4xf32>) outs(%ones : tensor<3x5xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.addf %out, %p : f32
    linalg.yield %s : f32
  } -> tensor<3x5xf32>
  %1 = tensor.empty() : tensor<3x1xf32>
  %2 = linalg.fill ins(%zero : f32) outs(%1 : tensor<3x1xf32>) -> tensor<3x1xf32>
  %3 = linalg.generic {indexing_maps = [#all, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<3x4xf32>) outs(%2 : tensor<3x1xf32>) {
  ^bb0(%a: f32, %out: f32):
    %above = arith.cmpf ugt, %a, %zero : f32
    %e = math.exp %a : f32
    %r = arith.select %above, %e, %zero : f32
    %s = arith.addf %r, %out : f32
    linalg.yield %s : f32
  } -> tensor<3x1xf32>
  %4 = tensor.empty() : tensor<4x3xf32>
  %5 = linalg.generic {indexing_maps = [#row, affine_map<(d0, d1) -> (d1, d0)>],
      iterator_types = ["parallel", "parallel"]} ins(%3 : tensor<3x1xf32>) outs(%4 : tensor<4x3xf32>) {
  ^bb0(%a: f32, %out: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %own = tensor.extract %w[%i, %j] : tensor<5x4xf32>
    %d = arith.subf %own, %a : f32
    linalg.yield %d : f32
  } -> tensor<4x3xf32>
  return %0, %3, %5 : tensor<3x5xf32>, tensor<3x1xf32>, tensor<4x3xf32>
}
"""

TORCH = """
!x = !torch.vtensor<[2,6],f32>
func.func @main(%x: !x, %w: !torch.vtensor<[4,6],f32>) -> !torch.vtensor<[2,2],f64> {
  %none = torch.constant.none
  %int0 = torch.constant.int 0
  %int2 = torch.constant.int 2
  %int7 = torch.constant.int 7
  %int-1 = torch.constant.int -1
  %false = torch.constant.bool false
  %half = torch.constant.float 5.000000e-01
  %0 = torch.aten.linear %x, %w, %none : !x, !torch.vtensor<[4,6],f32>, !torch.none -> !torch.vtensor<[2,4],f32>
  %1 = torch.aten.add.Scalar %0, %half, %int2
      : !torch.vtensor<[2,4],f32>, !torch.float, !torch.int -> !torch.vtensor<[2,4],f32>
  %n = torch.aten.size.int %x, %int0 : !x, !torch.int -> !torch.int
  %2 = torch.prim.ListConstruct %n, %int2, %int-1 : (!torch.int, !torch.int, !torch.int) -> !torch.list<int>
  %3 = torch.aten.view %1, %2 : !torch.vtensor<[2,4],f32>, !torch.list<int> -> !torch.vtensor<[2,2,2],f32>
  %4 = torch.prim.ListConstruct %int-1 : (!torch.int) -> !torch.list<int>
  %5 = torch.aten.mean.dim %3, %4, %false, %none
      : !torch.vtensor<[2,2,2],f32>, !torch.list<int>, !torch.bool, !torch.none -> !torch.vtensor<[2,2],f32>
  %6 = torch.prims.convert_element_type %5, %int7 : !torch.vtensor<[2,2],f32>, !torch.int -> !torch.vtensor<[2,2],f64>
  return %6 : !torch.vtensor<[2,2],f64>
}
"""

TOSA = """
func.func @main(%x: tensor<1x5x6x2xf32>, %w: tensor<3x2x3x2xf32>, %b: tensor<3xf32>) -> tensor<1x2x2x3xf32> {
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.conv2d %x, %w, %b, %zp, %zp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 1, 2>,
      stride = array<i64: 1, 2>} : (tensor<1x5x6x2xf32>, tensor<3x2x3x2xf32>, tensor<3xf32>, tensor<1xf32>,
      tensor<1xf32>) -> tensor<1x4x4x3xf32>
  %1 = tosa.clamp %0 {min_val = -1.0 : f32, max_val = 0x7F800000 : f32} : (tensor<1x4x4x3xf32>) -> tensor<1x4x4x3xf32>
  %2 = tosa.avg_pool2d %1, %zp, %zp {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x4x4x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x3xf32>
  return %2 : tensor<1x2x2x3xf32>
}
"""


TUPLES = """!pair = tuple<tensor<2xf32>, tuple<tensor<2xf32>>>
func.func @both(%p: !pair) -> tuple<tensor<2xf32>, tensor<2xf32>> {
  %a = stablehlo.get_tuple_element %p[0] : (!pair) -> tensor<2xf32>
  %inner = "mhlo.get_tuple_element"(%p) {index = 1 : i32} : (!pair) -> tuple<tensor<2xf32>>
  %b = stablehlo.get_tuple_element %inner[0] : (tuple<tensor<2xf32>>) -> tensor<2xf32>
  %d = stablehlo.subtract %a, %b : tensor<2xf32>
  %r = stablehlo.tuple %d, %b : tuple<tensor<2xf32>, tensor<2xf32>>
  return %r : tuple<tensor<2xf32>, tensor<2xf32>>
}
func.func @main(%x: tensor<2xf32>) -> tuple<tensor<2xf32>, tensor<2xf32>> {
  %e = stablehlo.exponential %x : tensor<2xf32>
  %inner = stablehlo.tuple %e : tuple<tensor<2xf32>>
  %p = stablehlo.tuple %x, %inner : !pair
  %r = call @both(%p) : (!pair) -> tuple<tensor<2xf32>, tensor<2xf32>>
  return %r : tuple<tensor<2xf32>, tensor<2xf32>>
}
"""


def fuzz_targets(_folder):
    return [("model.mlir", [text.encode() for text in (WEIGHTS, LOOP, UNKNOWN, LINALG, TORCH, TOSA, TUPLES)], "")]
