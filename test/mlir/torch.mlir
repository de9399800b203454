// RUN: %opt %s -p 'builtin.module(func.func(graft))' | FileCheck %s
// RUN: %opt %s -p 'builtin.module(graft{target=opencv4})' | FileCheck %s --check-prefix=TARGET

// At the function's opset, `axes` is an attribute. The weight is a resource.
// CHECK-LABEL: @old_opset
// CHECK-NEXT: name = "onnx.Constant", torch.onnx.value = dense<{{\[\[}}-1.000000e+00, -2.000000e+00]]> : tensor<1x2xf32>} : () -> !torch.vtensor<[1,2],f32>
// CHECK-NEXT: "torch.operator"(%arg0, %0) <{name = "onnx.Pow"}>
// TARGET: @old_opset{{.*}}torch.onnx_meta.opset_version = 20 : si64
func.func @old_opset(%x: !torch.vtensor<[3,2],f32>) -> !torch.vtensor<[3,2],f32> attributes {torch.onnx_meta.opset_version = 11 : si64} {
  %w = "torch.operator"() <{name = "onnx.Constant"}> {torch.onnx.value = dense_resource<weight> : tensor<2xf32>} : () -> !torch.vtensor<[2],f32>
  %n = "torch.operator"(%w) <{name = "onnx.Neg"}> : (!torch.vtensor<[2],f32>) -> !torch.vtensor<[2],f32>
  %u = "torch.operator"(%n) <{name = "onnx.Unsqueeze"}> {torch.onnx.axes = [0 : si64]} : (!torch.vtensor<[2],f32>) -> !torch.vtensor<[1,2],f32>
  %y = "torch.operator"(%x, %u) <{name = "onnx.Pow"}> : (!torch.vtensor<[3,2],f32>, !torch.vtensor<[1,2],f32>) -> !torch.vtensor<[3,2],f32>
  return %y : !torch.vtensor<[3,2],f32>
}

// The first region is the `else` branch.
// CHECK-LABEL: @branch
// CHECK-NEXT: "onnx.Cos"
// CHECK-NEXT: return
func.func @branch(%x: !torch.vtensor<[2],f32>) -> !torch.vtensor<[2],f32> attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %yes = "torch.operator"() <{name = "onnx.Constant"}> {torch.onnx.value = dense<true> : tensor<i1>} : () -> !torch.vtensor<[],i1>
  %y = "torch.operator"(%yes) <{name = "onnx.If"}> ({
    %a = "torch.operator"(%x) <{name = "onnx.Sin"}> : (!torch.vtensor<[2],f32>) -> !torch.vtensor<[2],f32>
    "torch.operator_terminator"(%a) : (!torch.vtensor<[2],f32>) -> ()
  }, {
    %b = "torch.operator"(%x) <{name = "onnx.Cos"}> : (!torch.vtensor<[2],f32>) -> !torch.vtensor<[2],f32>
    "torch.operator_terminator"(%b) : (!torch.vtensor<[2],f32>) -> ()
  }) : (!torch.vtensor<[],i1>) -> !torch.vtensor<[2],f32>
  return %y : !torch.vtensor<[2],f32>
}

{-#
  dialect_resources: { builtin: { weight: "0x040000000000803F00000040" } }
#-}
