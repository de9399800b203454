// RUN: rm -rf %t && split-file %s %t && cd %t

// A rule may build a subgraph, and an operator of another domain.
// RUN: %opt in.mlir -p 'builtin.module(graft{rules=own.rules passes=own})' | FileCheck %s
// CHECK: "onnx.If"(%arg0) ({
// CHECK-NEXT: "onnx.Relu"(%arg1)
// CHECK-NEXT: "onnx.Yield"
// CHECK-NEXT: }, {
// CHECK-NEXT: "onnx.Neg"(%arg1)
// CHECK: "onnx.Custom"(%0) {domain_name = "com.acme", function_name = "Glow", gain = 2.000000e+00 : f32}

// RUN: not %opt in.mlir -p 'builtin.module(graft{rules=own.rules target=small passes=cse})' 2>&1 | FileCheck %s --check-prefix=ILLEGAL
// ILLEGAL: in.mlir:3:8: error: {{.*}}target 'small' does not take 1 node

// RUN: not %opt in.mlir -p 'builtin.module(graft{rules=bad.rules})' 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: bad.rules:1:16: error: {{.*}}'Rleu'
// RUN: not %opt in.mlir -p 'builtin.module(graft{passes=csee})' 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: {{.*}}did you mean 'cse'?

//--- in.mlir
func.func @f(%c: tensor<i1>, %x: tensor<2x2xf32>) -> tensor<f32> {
  %w = "onnx.Where"(%c, %x, %x) : (tensor<i1>, tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %y = "onnx.Det"(%w) : (tensor<2x2xf32>) -> tensor<f32>
  return %y : tensor<f32>
}
//--- own.rules
op com.acme::Glow(x: T[*_], gain: float = 1.0) -> (y: T[])
target small { forbid Det }
ruleset own
rule branch {
  match Where(c: _[], a, b)
  replace If(c, then_branch = graph() { Relu(a) }, else_branch = graph() { Neg(b) })
}
rule glow {
  match Det(x)
  replace com.acme::Glow(x, gain = 2.0)
}
//--- bad.rules
rule r { match Rleu(x) replace x }
