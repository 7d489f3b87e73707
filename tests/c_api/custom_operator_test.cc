#include <algorithm>

#include "c_api/client.h"
#include "tensorflow/lite/c/builtin_op_data.h"
#include "tensorflow/lite/c/c_api_opaque.h"
#include "tensorflow/lite/kernels/kernel_util.h"

namespace darter::c_api {
namespace {

using tflite::GetInput;
using tflite::GetOutput;
using tflite::GetTemporary;

struct CustomOperator : Client {
  void Add(const TfLiteRegistration& kernel) {
    TfLiteInterpreterOptionsAddCustomOp(options, "Mine", &kernel, 1, 1);
  }
};

TfLiteStatus SameShape(TfLiteContext* context, TfLiteNode* node) {
  return context->ResizeTensor(context, GetOutput(context, node, 0),
                               TfLiteIntArrayCopy(GetInput(context, node, 0)->dims));
}

// Adds the length of its options and the number of its earlier runs, by way of a temporary.
struct Counter {
  static inline int alive = 0;
  float offset;
  int temporary = 0;
};

TfLiteRegistration CountingKernel() {
  TfLiteRegistration kernel{};
  kernel.init = [](TfLiteContext* context, const char*, size_t length) -> void* {
    ++Counter::alive;
    auto* counter = new Counter{static_cast<float>(length)};
    context->AddTensors(context, 1, &counter->temporary);
    return counter;
  };
  kernel.free = [](TfLiteContext*, void* counter) {
    --Counter::alive;
    delete static_cast<Counter*>(counter);
  };
  kernel.prepare = [](TfLiteContext* context, TfLiteNode* node) {
    TfLiteIntArrayFree(std::exchange(node->temporaries, TfLiteIntArrayCreate(1)));
    node->temporaries->data[0] = static_cast<Counter*>(node->user_data)->temporary;
    TfLiteTensor* temporary = GetTemporary(context, node, 0);
    temporary->type = kTfLiteFloat32;
    temporary->allocation_type = kTfLiteArenaRw;
    TF_LITE_ENSURE_STATUS(context->ResizeTensor(
        context, temporary, TfLiteIntArrayCopy(GetInput(context, node, 0)->dims)));
    return SameShape(context, node);
  };
  kernel.invoke = [](TfLiteContext* context, TfLiteNode* node) {
    const float offset = static_cast<Counter*>(node->user_data)->offset++;
    Floats values = Read(GetInput(context, node, 0));
    for (float& value : values) value += offset;
    TF_LITE_ENSURE_STATUS(Write(GetTemporary(context, node, 0), values));
    return TfLiteTensorCopy(GetTemporary(context, node, 0), GetOutput(context, node, 0));
  };
  return kernel;
}

TEST_F(CustomOperator, EachNodeHasOneInitAndOneFree) {
  Add(CountingKernel());
  Open(Custom(20, "abc"));
  EXPECT_EQ(Counter::alive, 20);
  EXPECT_EQ(Call({1, 2}), (Floats{-61, -62})) << reported;
  EXPECT_EQ(Call(Floats(100, 0)), Floats(100, -80));
  EXPECT_EQ(Call({1, 2}), (Floats{-101, -102}));
  TfLiteInterpreterDelete(std::exchange(interpreter, nullptr));
  EXPECT_EQ(Counter::alive, 0);
}

TEST_F(CustomOperator, OutputsMayBeSizedInInvoke) {
  for (const bool declares_it : {true, false}) {
    TfLiteRegistration repeat{};  // Appends a copy of itself to an input that starts above zero.
    if (declares_it) {
      repeat.prepare = [](TfLiteContext* context, TfLiteNode* node) {
        tflite::SetTensorToDynamic(GetOutput(context, node, 0));
        return kTfLiteOk;
      };
    }
    repeat.invoke = [](TfLiteContext* context, TfLiteNode* node) {
      const Floats once = Read(GetInput(context, node, 0));
      Floats values = once;
      if (once[0] > 0) values.insert(values.end(), once.begin(), once.end());
      TfLiteIntArray* shape = TfLiteIntArrayCreate(1);
      shape->data[0] = static_cast<int>(values.size());
      TF_LITE_ENSURE_STATUS(context->ResizeTensor(context, GetOutput(context, node, 0), shape));
      return Write(GetOutput(context, node, 0), values);
    };
    Add(repeat);
    Open(Custom(2));
    EXPECT_EQ(Call({-1}), Floats{1}) << reported;
    EXPECT_EQ(Call({1}), Floats(4, -1)) << reported;
    EXPECT_EQ(Call({-1, 2}), (Floats{1, -2}));
  }
}

TEST_F(CustomOperator, FailuresNameTheNode) {
  TfLiteRegistration kernel{};
  kernel.prepare = [](TfLiteContext* context, TfLiteNode* node) {
    TF_LITE_ENSURE_MSG(context, GetInput(context, node, 0)->bytes == 4, "need %d", 4);
    return kTfLiteOk;
  };
  Add(kernel);
  Open(Custom(1));
  EXPECT_EQ(Call({1, 2}), Floats());
  EXPECT_EQ(reported, "node 0 (Mine): the kernel's prepare failed: need 4");
  EXPECT_EQ(Call({1}), Floats());
  EXPECT_EQ(reported, "node 0 (Mine): the kernel has no invoke function");

  kernel.prepare = [](TfLiteContext* context, TfLiteNode* node) {
    GetOutput(context, node, 0)->type = kTfLiteInt64;
    return kTfLiteOk;
  };
  Add(kernel);
  Open(Custom(1));
  EXPECT_EQ(Allocate(), kTfLiteError);
  EXPECT_EQ(reported,
            "node 0 (Mine): the kernel made output 0 INT64, but the model declares FLOAT32");
}

TEST_F(CustomOperator, IsFoundByVersion) {
  const TfLiteRegistration kernel = CountingKernel();
  TfLiteInterpreterOptionsAddCustomOp(options, "Mine", &kernel, 2, 3);
  Open(Custom(1));
  EXPECT_EQ(Allocate(), kTfLiteUnresolvedOps);
}

TEST_F(CustomOperator, AResolverReplacesBuiltins) {
  static const TfLiteRegistration_V1 kCopy = {
      nullptr,
      nullptr,
      SameShape,
      [](TfLiteContext* context, TfLiteNode* node) {
        TF_LITE_ENSURE_EQ(context, static_cast<TfLiteMulParams*>(node->builtin_data)->activation,
                          kTfLiteActNone);
        return TfLiteTensorCopy(GetInput(context, node, 0), GetOutput(context, node, 0));
      },
      nullptr,
      0,
      nullptr,
      0};
  TfLiteInterpreterOptionsSetOpResolverV1(
      options, [](void*, TfLiteBuiltinOperator, int) { return &kCopy; }, nullptr, nullptr);
  Open(Quadruple());
  EXPECT_EQ(Call({1, 2}), (Floats{1, 2})) << reported;
  EXPECT_EQ(Open(Custom(1)), nullptr);
}

TEST_F(CustomOperator, ThroughOpaqueAccessors) {
  int freed = 0;
  TfLiteOperator* op = TfLiteOperatorCreate(kTfLiteBuiltinCustom, "Mine", 1, &freed);
  TfLiteOperatorSetInit(op, [](TfLiteOpaqueContext*, const char* text, size_t size) -> void* {
    return new float(std::stof(std::string(text, size)));
  });
  TfLiteOperatorSetFreeWithData(op, [](void* count, TfLiteOpaqueContext*, void* factor) {
    ++*static_cast<int*>(count);
    delete static_cast<float*>(factor);
  });
  TfLiteOperatorSetPrepare(op, [](TfLiteOpaqueContext* context, TfLiteOpaqueNode* node) {
    TF_LITE_OPAQUE_ENSURE_EQ(context, TfLiteOpaqueNodeNumberOfInputs(node), 1);
    TF_LITE_OPAQUE_ENSURE(context, TfLiteOpaqueNodeGetInput(context, node, 1) == nullptr);
    TfLiteIntArray* shape = TfLiteIntArrayCreate(1);
    shape->data[0] = TfLiteOpaqueTensorDim(TfLiteOpaqueNodeGetInput(context, node, 0), 0);
    return TfLiteOpaqueContextResizeTensor(context, TfLiteOpaqueNodeGetOutput(context, node, 0),
                                           shape);
  });
  TfLiteOperatorSetInvoke(op, [](TfLiteOpaqueContext* context, TfLiteOpaqueNode* node) {
    const TfLiteOpaqueTensor* x = TfLiteOpaqueNodeGetInput(context, node, 0);
    const size_t bytes = TfLiteOpaqueTensorByteSize(x);
    Floats values(bytes / sizeof(float));
    TF_LITE_ENSURE_STATUS(TfLiteOpaqueTensorCopyToBuffer(x, values.data(), bytes));
    for (float& value : values) value *= *static_cast<float*>(TfLiteOpaqueNodeGetUserData(node));
    return TfLiteOpaqueTensorCopyFromBuffer(TfLiteOpaqueNodeGetOutput(context, node, 0),
                                            values.data(), bytes);
  });
  TfLiteInterpreterOptionsAddOperator(options, op);
  Open(Custom(2, "3"));
  EXPECT_EQ(Call({1, 2}), (Floats{-9, -18})) << reported;
  TfLiteInterpreterDelete(std::exchange(interpreter, nullptr));
  EXPECT_EQ(freed, 2);

  TfLiteOperatorSetAsyncKernel(
      op, [](TfLiteOpaqueContext*, TfLiteOpaqueNode*) -> TfLiteAsyncKernel* { return nullptr; });
  EXPECT_EQ(Open(Custom(1, "3")), nullptr);
  TfLiteOperatorDelete(op);
}

}  // namespace
}  // namespace darter::c_api
