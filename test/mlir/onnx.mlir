// RUN: %opt %s -p 'builtin.module(graft)' --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// A new operation has the locations and the discardable attributes of those that it replaces.
// CHECK-LABEL: @fusion
// CHECK-NEXT: %0 = "onnx.Relu"(%arg0) {acme.tile = 4 : i32} {{.*}} loc("relu")
// CHECK-NEXT: %1 = "onnx.Gemm"(%0, %arg1, %arg2) {acme.unit = "npu", onnx_node_name = "bias"} {{.*}} -> tensor<?x3xf32> loc(fused["add", "matmul"])
// CHECK-NEXT: "onnx.Return"(%1)
func.func @fusion(%x: tensor<?x2xf32>, %w: tensor<2x3xf32>, %b: tensor<3xf32>) -> tensor<?x3xf32> {
  %r = "onnx.Relu"(%x) {acme.tile = 4 : i32} : (tensor<?x2xf32>) -> tensor<?x2xf32> loc("relu")
  %p = "onnx.MatMul"(%r, %w) {acme.unit = "npu"} : (tensor<?x2xf32>, tensor<2x3xf32>) -> tensor<?x3xf32> loc("matmul")
  %y = "onnx.Add"(%p, %b) {onnx_node_name = "bias"} : (tensor<?x3xf32>, tensor<3xf32>) -> tensor<?x3xf32> loc("add")
  "onnx.Return"(%y) : (tensor<?x3xf32>) -> ()
}

// Only the names show that the two batches are equal.
// CHECK-LABEL: @named_dims
// CHECK-NEXT: "onnx.Tanh"(%arg0)
// CHECK-LABEL: @unnamed_dims
// CHECK: "onnx.Expand"
func.func @named_dims(%x: tensor<?x2xf32> {onnx.dim_params = "0:batch"}, %like: tensor<?x2xf32> {onnx.dim_params = "0:batch"}) -> tensor<?x2xf32> {
  %s = "onnx.Shape"(%like) {start = 0 : si64} : (tensor<?x2xf32>) -> tensor<2xi64>
  %e = "onnx.Expand"(%x, %s) : (tensor<?x2xf32>, tensor<2xi64>) -> tensor<?x2xf32>
  %y = "onnx.Tanh"(%e) : (tensor<?x2xf32>) -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}
func.func @unnamed_dims(%x: tensor<?x2xf32>, %like: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %s = "onnx.Shape"(%like) {start = 0 : si64} : (tensor<?x2xf32>) -> tensor<2xi64>
  %e = "onnx.Expand"(%x, %s) : (tensor<?x2xf32>, tensor<2xi64>) -> tensor<?x2xf32>
  return %e : tensor<?x2xf32>
}

// Splats, bools and properties are read, and a type stands for `to`.
// CHECK-LABEL: @constants
// CHECK-DAG: [[Y:%[0-9]+]] = "onnx.Constant"() {value = dense<[2.000000e+00, 0.000000e+00, 2.000000e+00]> : tensor<3xf32>}
// CHECK-DAG: [[Z:%[0-9]+]] = "onnx.Constant"() {value = dense<[false, true, false]> : tensor<3xi1>}
// CHECK: return [[Y]], [[Z]]
func.func @constants() -> (tensor<3xf32>, tensor<3xi1>) {
  %two = "onnx.Constant"() {value = dense<2.0> : tensor<3xf32>} : () -> tensor<3xf32>
  %mask = "onnx.Constant"() <{value = dense<[true, false, true]> : tensor<3xi1>}> : () -> tensor<3xi1>
  %ones = "onnx.Cast"(%mask) <{saturate = 1 : si64, to = f32}> : (tensor<3xi1>) -> tensor<3xf32>
  %y = "onnx.Mul"(%two, %ones) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  %z = "onnx.Not"(%mask) : (tensor<3xi1>) -> tensor<3xi1>
  return %y, %z : tensor<3xf32>, tensor<3xi1>
}

// Other dialects' operations stay, in their order and with their operands' types. Their regions are optimized too.
// CHECK-LABEL: @other_dialects
// CHECK-NEXT: %[[CAST:.*]] = "onnx.Identity"(%arg0) : (tensor<2xf32>) -> tensor<?xf32>
// CHECK-NEXT: "acme.store"(%[[CAST]])
// CHECK-NEXT: %[[LOADED:.*]] = "acme.load"()
// CHECK-NEXT: scf.if
// CHECK-NEXT: "onnx.Abs"(%[[LOADED]])
// CHECK: scf.yield %arg0
func.func @other_dialects(%x: tensor<2xf32>, %c: i1) -> tensor<2xf32> {
  %n = "onnx.Neg"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %m = "onnx.Neg"(%n) : (tensor<2xf32>) -> tensor<?xf32>
  %same = "onnx.Identity"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  "acme.store"(%m) : (tensor<?xf32>) -> ()
  %loaded = "acme.load"() : () -> tensor<2xf32>
  %y = scf.if %c -> tensor<2xf32> {
    %i = "onnx.Identity"(%loaded) : (tensor<2xf32>) -> tensor<2xf32>
    %a = "onnx.Abs"(%i) : (tensor<2xf32>) -> tensor<2xf32>
    scf.yield %a : tensor<2xf32>
  } else {
    scf.yield %same : tensor<2xf32>
  }
  return %y : tensor<2xf32>
}

// The first region is the `then` branch. Its operation outlives the If, and so needs another NoValue.
// CHECK-LABEL: @branch
// CHECK: %[[NONE:.*]] = "onnx.NoValue"
// CHECK-NEXT: "onnx.Clip"(%arg0, %[[NONE]], %arg1) {{.*}} loc("clip")
// CHECK-NEXT: return
func.func @branch(%x: tensor<2xf32>, %top: tensor<f32>) -> tensor<2xf32> {
  %yes = "onnx.Constant"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
  %y = "onnx.If"(%yes) ({
    %none = "onnx.NoValue"() {value} : () -> none
    %a = "onnx.Clip"(%x, %none, %top) : (tensor<2xf32>, none, tensor<f32>) -> tensor<2xf32> loc("clip")
    "onnx.Yield"(%a) : (tensor<2xf32>) -> ()
  }, {
    %b = "onnx.Cos"(%x) : (tensor<2xf32>) -> tensor<2xf32>
    "onnx.Yield"(%b) : (tensor<2xf32>) -> ()
  }) : (tensor<i1>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// A value that another block reads is an output.
// CHECK-LABEL: @blocks
// CHECK-NEXT: %0 = "onnx.Exp"(%arg0)
// CHECK-NEXT: cf.br
// CHECK: return %0
func.func @blocks(%x: tensor<2xf32>) -> tensor<2xf32> {
  %e = "onnx.Exp"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %i = "onnx.Identity"(%e) : (tensor<2xf32>) -> tensor<2xf32>
  cf.br ^next
^next:
  return %i : tensor<2xf32>
}

// An attribute of another opset, and a weight that is not there, keep their operations from being understood.
// CHECK-LABEL: @not_understood
// CHECK-NEXT: "onnx.Constant"
// CHECK-NEXT: "onnx.Neg"
// CHECK-NEXT: "onnx.ReduceMean"(%1) <{axes = [0]}>
func.func @not_understood() -> tensor<1xf32> {
  %w = "onnx.Constant"() {value = dense_resource<__elided__> : tensor<1xf32>} : () -> tensor<1xf32>
  %n = "onnx.Neg"(%w) : (tensor<1xf32>) -> tensor<1xf32>
  %y = "onnx.ReduceMean"(%n) <{axes = [0]}> : (tensor<1xf32>) -> tensor<1xf32>
  return %y : tensor<1xf32>
}
