#include "delegates/classic.h"

#include <deque>
#include <functional>
#include <map>

#include "abi/types.h"
#include "delegates/graphs.h"
#include "delegates/mock_delegate.h"
#include "tensorflow/lite/builtin_ops.h"
#include "tensorflow/lite/c/builtin_op_data.h"
#include "tensorflow/lite/delegates/interpreter_utils.h"
#include "tensorflow/lite/kernels/register.h"

namespace darter::test {
namespace {

// A delegate written as for LiteRT. It adds, and leaves its results behind buffer handles.
struct Device {
  Device();
  static Device& Of(const TfLiteDelegate* delegate) {
    return *static_cast<Device*>(delegate->data_);
  }

  TfLiteDelegate delegate{};
  std::function<bool(int node, int code)> wants = [](int, int code) {
    return code == kTfLiteBuiltinAdd;
  };
  bool fails = false;
  int applications = 0;
  int previewed = 0;
  int float16_reads = 0;
  int live_handles = 0;
  std::deque<Floats> buffers;
};

Floats Read(Device& device, const TfLiteTensor& tensor) {
  if (tensor.type == kTfLiteFloat32) return {tensor.data.f, tensor.data.f + tensor.dims->data[0]};
  ++device.float16_reads;
  return {static_cast<float>(*static_cast<const Float16*>(tensor.data.data))};
}

TfLiteNode& NodeAt(TfLiteContext* context, int index, int* code = nullptr) {
  TfLiteNode* node = nullptr;
  TfLiteRegistration* registration = nullptr;
  EXPECT_EQ(context->GetNodeAndRegistration(context, index, &node, &registration), kTfLiteOk);
  if (code != nullptr) *code = registration->builtin_code;
  return *node;
}

TfLiteStatus Invoke(TfLiteContext* context, TfLiteNode* self) {
  Device& device = Device::Of(self->delegate);
  TF_LITE_ENSURE_MSG(context, !device.fails, "the device is %s", "unplugged");
  std::map<int, Floats> values;
  for (const int input : abi::ValuesOf(self->inputs)) {
    values[input] = Read(device, context->tensors[input]);
  }
  const auto& params = *static_cast<const TfLiteDelegateParams*>(self->builtin_data);
  for (const int index : abi::ValuesOf(params.nodes_to_replace)) {
    const TfLiteNode& node = NodeAt(context, index);
    EXPECT_EQ(static_cast<TfLiteAddParams*>(node.builtin_data)->activation, kTfLiteActNone);
    Floats& sum = values[node.outputs->data[0]] = values.at(node.inputs->data[0]);
    std::ranges::transform(sum, values.at(node.inputs->data[1]), sum.begin(), std::plus());
  }
  for (const int output : abi::ValuesOf(self->outputs)) {
    TfLiteTensor& tensor = context->tensors[output];
    if (tensor.buffer_handle == kTfLiteNullBufferHandle) {
      tensor.buffer_handle = static_cast<int>(device.buffers.size());
      device.buffers.emplace_back();
      ++device.live_handles;
    }
    device.buffers[tensor.buffer_handle] = values.at(output);
    tensor.data_is_stale = true;
  }
  return kTfLiteOk;
}

TfLiteStatus Claim(TfLiteContext* context, TfLiteDelegate* delegate) {
  Device& device = Device::Of(delegate);
  ++device.applications;
  TfLiteIntArray* plan = nullptr;
  TF_LITE_ENSURE_STATUS(context->GetExecutionPlan(context, &plan));
  std::map<int, int> float16_of;
  Ids adds;
  for (const int index : abi::ValuesOf(plan)) {
    int code = 0;
    TfLiteNode& node = NodeAt(context, index, &code);
    if (code == kTfLiteBuiltinDequantize) float16_of[node.outputs->data[0]] = node.inputs->data[0];
    if (!device.wants(index, code)) continue;
    adds.push_back(index);
    int& weights = node.inputs->data[1];
    if (float16_of.contains(weights)) weights = float16_of[weights];
  }
  const abi::IntArray nodes(abi::NewIntArray(adds));
  TfLiteDelegateParams* partitions = nullptr;
  TF_LITE_ENSURE_STATUS(
      context->PreviewDelegatePartitioning(context, nodes.get(), &partitions, &device.previewed));
  TfLiteRegistration registration{};
  registration.invoke = Invoke;
  return context->ReplaceNodeSubsetsWithDelegateKernels(context, registration, nodes.get(),
                                                        delegate);
}

Device::Device() {
  delegate.data_ = this;
  delegate.Prepare = Claim;
  delegate.CopyFromBufferHandle = [](TfLiteContext*, TfLiteDelegate* self, int handle,
                                     TfLiteTensor* tensor) {
    std::ranges::copy(Device::Of(self).buffers[handle], tensor->data.f);
    return kTfLiteOk;
  };
  delegate.FreeBufferHandle = [](TfLiteContext*, TfLiteDelegate* self, int*) {
    --Device::Of(self).live_handles;
  };
}

class Classic : public testing::Test {
 protected:
  Result<std::shared_ptr<Delegate>> Hosted() {
    return delegates::HostClassic({std::shared_ptr<void>(), &device_.delegate}, "device");
  }
  Interpreter Create(const Model& model, bool fallback = false) {
    return Unwrap(Interpreter::Create(
        model, {.delegation = {.delegates = {Unwrap(Hosted())}, .fallback = fallback}}));
  }

  Device device_;
};

TEST_F(Classic, FetchesAndFreesBufferHandlesAcrossAResize) {
  {
    Interpreter interpreter = Create(ThreeAdds());
    EXPECT_EQ(PlanOf(interpreter), "device[0,1,2]");
    EXPECT_EQ(RunFloats(interpreter.main(), {1, 2, 3})[2], (Floats{4, 8, 12}));
    EXPECT_EQ(RunFloats(interpreter.main(), {5})[2], Floats{20});
    EXPECT_EQ(device_.applications, 2);
    EXPECT_EQ(device_.live_handles, 3);
  }
  EXPECT_EQ(device_.live_handles, 0);
}

TEST_F(Classic, ReadsFloat16AndFallsBack) {
  Interpreter interpreter = Create(Float16Chain(), /*fallback=*/true);
  EXPECT_EQ(device_.previewed, 2);
  EXPECT_EQ(RunFloats(interpreter.main(), {3})[0], Floats{16});
  EXPECT_EQ(device_.float16_reads, 3);
  device_.fails = true;
  EXPECT_EQ(RunFloats(interpreter.main(), {4})[0], Floats{18});
  EXPECT_TRUE(Mentions(interpreter.delegate_failures().at(0), "the device is unplugged"));
  EXPECT_EQ(Unwrap(interpreter.execution_plan()).size(), 8);
}

// Fallback through LiteRT's classes, for its statuses and the sizes of its plans.
class ClassicFallback : public Classic {
 protected:
  void Open(const Model& model) {
    file_ = Unwrap(WriteTflite(model.graph()));
    const auto theirs = tflite::FlatBufferModel::BuildFromBuffer(
        reinterpret_cast<const char*>(file_.data()), file_.size());
    const tflite::ops::builtin::BuiltinOpResolver resolver;
    ASSERT_EQ(tflite::InterpreterBuilder(*theirs, resolver)(&interpreter_), kTfLiteOk);
    device_.fails = true;
  }
  size_t StepsWith(Device& device) {
    EXPECT_EQ(interpreter_->ModifyGraphWithDelegate(&device.delegate), kTfLiteOk);
    return interpreter_->execution_plan().size();
  }
  void ExpectFallback(const Floats& input, const Floats& output, size_t steps) {
    for (const TfLiteStatus status : {kTfLiteDelegateError, kTfLiteOk}) {
      for (const int index : interpreter_->inputs()) {
        std::ranges::copy(input, interpreter_->typed_tensor<float>(index));
      }
      EXPECT_EQ(tflite::delegates::InterpreterUtils::InvokeWithCPUFallback(interpreter_.get()),
                status);
      EXPECT_EQ(interpreter_->execution_plan().size(), steps);
      EXPECT_EQ(Read(device_, *interpreter_->output_tensor(0)), output);
    }
  }

  Device other_;
  std::vector<std::byte> file_;
  std::unique_ptr<tflite::Interpreter> interpreter_;
};

TEST_F(ClassicFallback, FromTheWholeGraph) {
  Open(ThreeAdds());
  EXPECT_EQ(StepsWith(device_), 1);
  ExpectFallback({1, 2, 3}, {2, 4, 6}, 3);
}

TEST_F(ClassicFallback, FromTwoDelegates) {
  Open(ThreeAdds());
  other_.delegate.flags = kTfLiteDelegateFlagsAllowDynamicTensors;
  other_.wants = [](int node, int) { return node == 0; };
  EXPECT_EQ(StepsWith(other_), 3);
  EXPECT_EQ(StepsWith(device_), 2);
  ExpectFallback({1, 2, 3}, {2, 4, 6}, 3);
}

TEST_F(ClassicFallback, FromOnePartitionThatReadsFloat16) {
  Open(Float16Chain());
  device_.wants = [](int, int code) { return code != kTfLiteBuiltinDequantize; };
  EXPECT_EQ(StepsWith(device_), 1);
  ExpectFallback({3}, {16}, 8);
}

TEST_F(ClassicFallback, FromTwoPartitionsThatReadFloat16) {
  Open(Float16Chain());
  EXPECT_EQ(StepsWith(device_), 4);
  ExpectFallback({3}, {16}, 8);
}

TEST_F(Classic, RefusesAnOpaqueDelegate) {
  device_.delegate.Prepare = nullptr;
  EXPECT_TRUE(Mentions(Hosted().status().message(), "no Prepare"));
  device_.delegate.opaque_delegate_builder = reinterpret_cast<TfLiteOpaqueDelegateBuilder*>(this);
  EXPECT_TRUE(Mentions(Hosted().status().message(), "opaque"));
}

}  // namespace
}  // namespace darter::test
