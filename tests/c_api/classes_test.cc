#include <memory>

#include "c_api/client.h"
#include "tensorflow/lite/delegates/interpreter_utils.h"
#include "tensorflow/lite/kernels/builtin_op_kernels.h"
#include "tensorflow/lite/kernels/kernel_util.h"
#include "tensorflow/lite/kernels/register.h"
#include "tensorflow/lite/string_util.h"

namespace darter::c_api {
namespace {

using tflite::delegates::InterpreterUtils;

// Takes node 0 of Quadruple(), and gives 10 * x in place of x + x to show that it ran.
struct Tenfold : TfLiteDelegate {
  explicit Tenfold(int64_t delegate_flags = 0) : TfLiteDelegate(TfLiteDelegateCreate()) {
    flags = delegate_flags;
    Prepare = [](TfLiteContext* context, TfLiteDelegate* self) {
      TF_LITE_ENSURE(context, !static_cast<Tenfold*>(self)->refuses);
      TfLiteRegistration kernel{};
      kernel.prepare = [](TfLiteContext* context, TfLiteNode* node) {
        return context->ResizeTensor(context, tflite::GetOutput(context, node, 0),
                                     TfLiteIntArrayCopy(tflite::GetInput(context, node, 0)->dims));
      };
      kernel.invoke = [](TfLiteContext* context, TfLiteNode* node) {
        TF_LITE_ENSURE(context, !static_cast<Tenfold*>(node->delegate)->fails);
        Floats values = Read(tflite::GetInput(context, node, 0));
        for (float& value : values) value *= 10;
        return Write(tflite::GetOutput(context, node, 0), values);
      };
      const std::unique_ptr<TfLiteIntArray, decltype(&TfLiteIntArrayFree)> nodes(
          TfLiteIntArrayCreate(1), TfLiteIntArrayFree);
      nodes->data[0] = 0;
      return context->ReplaceNodeSubsetsWithDelegateKernels(context, kernel, nodes.get(), self);
    };
    CopyFromBufferHandle = [](TfLiteContext*, TfLiteDelegate* self, int handle, TfLiteTensor* to) {
      return Write(to, static_cast<Tenfold*>(self)->buffers[handle]);
    };
    CopyToBufferHandle = [](TfLiteContext*, TfLiteDelegate* self, int handle, TfLiteTensor* from) {
      static_cast<Tenfold*>(self)->buffers[handle] = Read(from);
      return kTfLiteOk;
    };
    FreeBufferHandle = [](TfLiteContext*, TfLiteDelegate* self, int* handle) {
      static_cast<Tenfold*>(self)->buffers[*handle].clear();
    };
  }

  bool refuses = false;
  bool fails = false;
  Floats buffers[2];
};

struct Classes : testing::Test, tflite::ErrorReporter {
  int Report(const char* format, va_list /*arguments*/) override {
    reported = format;
    return 0;
  }

  TfLiteStatus Open(const GraphBuilder& builder, const tflite::OpResolver& resolver =
                                                     tflite::ops::builtin::BuiltinOpResolver()) {
    interpreter.reset();
    file = *WriteTflite(builder.Build());
    const auto model = tflite::FlatBufferModel::BuildFromBuffer(
        reinterpret_cast<const char*>(file.data()), file.size(), this);
    return tflite::InterpreterBuilder(*model, resolver)(&interpreter);
  }
  void Feed(const Floats& values) const {
    ASSERT_EQ(interpreter->ResizeInputTensorStrict(0, {static_cast<int>(values.size())}),
              kTfLiteOk);
    ASSERT_EQ(interpreter->AllocateTensors(), kTfLiteOk) << reported;
    std::ranges::copy(values, interpreter->typed_input_tensor<float>(0));
  }
  Floats Run() const {
    return interpreter->Invoke() == kTfLiteOk ? Read(interpreter->output_tensor(0)) : Floats();
  }

  std::string reported;
  std::vector<std::byte> file;
  Tenfold delegate;
  std::unique_ptr<tflite::Interpreter> interpreter;
};

TEST_F(Classes, DescribeAndRunAModel) {
  ASSERT_EQ(Open(Quadruple(), tflite::ops::builtin::BuiltinRefOpResolver()), kTfLiteOk);
  EXPECT_EQ(interpreter->outputs(), std::vector{3});
  EXPECT_EQ(interpreter->tensors_size(), 4U);
  EXPECT_EQ(interpreter->tensor(4), nullptr);
  EXPECT_EQ(interpreter->execution_plan(), (std::vector{0, 1}));
  EXPECT_EQ(interpreter->node_and_registration(1)->second.builtin_code, kTfLiteBuiltinMul);
  EXPECT_EQ(interpreter->ResizeInputTensorStrict(0, {1, 1}), kTfLiteError);
  Feed({1, 2});
  EXPECT_EQ(interpreter->typed_input_tensor<int32_t>(0), nullptr);
  EXPECT_EQ(Run(), (Floats{4, 8}));

  tflite::SignatureRunner* runner = interpreter->GetSignatureRunner("scale");
  EXPECT_EQ(runner, interpreter->GetSignatureRunner(interpreter->signature_keys()[0]->c_str()));
  runner->input_tensor("x")->data.f[0] = 3;
  EXPECT_EQ(runner->Invoke(), kTfLiteOk);
  EXPECT_EQ(Read(runner->output_tensor(runner->output_names()[0])), (Floats{12, 8}));
}

TEST_F(Classes, ReportWhatTheyRefuse) {
  EXPECT_EQ(tflite::FlatBufferModel::BuildFromBuffer("not a model", 11, this), nullptr);
  EXPECT_NE(reported, "");
  EXPECT_EQ(Open(Quadruple(), tflite::MutableOpResolver()), kTfLiteError);
  EXPECT_EQ(interpreter, nullptr);
}

TEST_F(Classes, BuiltinsAreSelectedAndReplaced) {
  using tflite::ops::builtin::Register_ADD;
  tflite::MutableOpResolver resolver;
  resolver.AddBuiltin(tflite::BuiltinOperator_ADD, Register_ADD());
  EXPECT_EQ(Open(Quadruple(), resolver), kTfLiteError);
  resolver.AddBuiltin(tflite::BuiltinOperator_MUL, Register_ADD());
  EXPECT_EQ(Open(Quadruple(), resolver), kTfLiteError);
  EXPECT_EQ(reported, "node 1 (MUL): it cannot be given the kernel of ADD");
  resolver.AddBuiltin(tflite::BuiltinOperator_MUL, tflite::ops::builtin::Register_MUL(), 1, 8);
  ASSERT_EQ(Open(Quadruple(), resolver), kTfLiteOk) << reported;
  Feed({1});
  EXPECT_EQ(Run(), Floats{4});

  TfLiteRegistration seven{};
  seven.invoke = [](TfLiteContext* context, TfLiteNode* node) {
    return Write(tflite::GetOutput(context, node, 0), {7});
  };
  resolver.AddBuiltin(tflite::BuiltinOperator_ADD, &seven);
  Open(Quadruple(), resolver);
  Feed({1});
  EXPECT_EQ(Run(), Floats{14});

  seven.prepare = Register_ADD()->prepare;
  resolver.AddBuiltin(tflite::BuiltinOperator_ADD, &seven);
  Open(Quadruple(), resolver);
  EXPECT_EQ(interpreter->AllocateTensors(), kTfLiteError);
  EXPECT_NE(reported.find("cannot call one of Darter's own"), std::string::npos);
}

TEST(BuiltinCodes, AreThoseOfTheRuntime) {
#define DARTER_NAME(name, schema_name) #schema_name,
  const std::vector<std::string> names = {DARTER_BUILTINS(DARTER_NAME) ""};
#undef DARTER_NAME
  for (int code = 0; code < std::ssize(names); ++code)
    EXPECT_EQ(names[code], DarterBuiltinName(code));
}

TEST_F(Classes, ACancellationFunctionOutlastsADelegate) {
  Open(Quadruple());
  Feed({1});
  bool stop = false;
  interpreter->SetCancellationFunction(&stop, [](void* flag) { return *static_cast<bool*>(flag); });
  EXPECT_EQ(Run(), Floats{4});
  stop = true;
  EXPECT_EQ(interpreter->Invoke(), kTfLiteError);
  interpreter->ModifyGraphWithDelegate(&delegate);
  EXPECT_EQ(InterpreterUtils::InvokeWithCPUFallback(interpreter.get()), kTfLiteError);
  EXPECT_EQ(reported, "the run was cancelled");
  interpreter->SetCancellationFunction(nullptr, nullptr);
  EXPECT_EQ(Run(), Floats{20});
}

TEST_F(Classes, SignaturesNameTheirTensorsAndTakeMemory) {
  Open(Quadruple());
  using Indices = std::map<std::string, uint32_t>;
  EXPECT_EQ(interpreter->signature_inputs("scale"), (Indices{{"x", 0}}));
  EXPECT_EQ(interpreter->signature_outputs("scale"), (Indices{{"y", 3}}));
  EXPECT_EQ(interpreter->signature_outputs("other"), Indices());
  EXPECT_EQ(interpreter->GetSubgraphIndexFromSignature("scale"), 0);
  EXPECT_EQ(interpreter->GetSubgraphIndexFromSignature("other"), -1);
  EXPECT_EQ(interpreter->subgraphs_size(), 1U);

  alignas(64) float x = 2;
  alignas(64) float y = 0;
  tflite::SignatureRunner& runner = *interpreter->GetSignatureRunner("scale");
  EXPECT_EQ(runner.SetCustomAllocationForInputTensor("y", {&x, sizeof x}), kTfLiteError);
  runner.SetCustomAllocationForInputTensor("x", {&x, sizeof x});
  runner.SetCustomAllocationForOutputTensor("y", {&y, sizeof y});
  runner.AllocateTensors();
  EXPECT_EQ(runner.Invoke(), kTfLiteOk);
  EXPECT_EQ(y, 8);
}

TEST_F(Classes, ACustomOperatorWritesStrings) {
  GraphBuilder builder;
  SubgraphBuilder main = builder.main();
  const int32_t x = main.Input(DType::kString, {1});
  const int32_t y = main.Value(DType::kString);
  main.AddNode({.custom_name = "Letters", .inputs = {&x, 1}, .outputs = {&y, 1}});
  main.Output(y);
  TfLiteRegistration letters{};
  letters.invoke = [](TfLiteContext* context, TfLiteNode* node) {
    const tflite::StringRef word = tflite::GetString(tflite::GetInput(context, node, 0), 0);
    tflite::DynamicBuffer buffer;
    for (size_t i = 0; i < word.len; ++i) buffer.AddString(word.str + i, 1);
    return buffer.WriteToTensorAsVector(tflite::GetOutput(context, node, 0));
  };
  tflite::ops::builtin::BuiltinOpResolver resolver;
  resolver.AddCustom("Letters", &letters);
  Open(builder, resolver);
  ASSERT_EQ(interpreter->AllocateTensors(), kTfLiteOk) << reported;
  for (const std::string_view word : {"abc", "", "de"}) {
    tflite::DynamicBuffer buffer;
    buffer.AddString(word.data(), word.size());
    buffer.WriteToTensor(interpreter->input_tensor(0), nullptr);
    ASSERT_EQ(interpreter->Invoke(), kTfLiteOk) << reported;
    std::string joined;
    for (int i = 0; i < tflite::GetStringCount(interpreter->output_tensor(0)); ++i) {
      joined += *tflite::GetString(interpreter->output_tensor(0), i).str;
    }
    EXPECT_EQ(joined, word);
  }
}

TEST_F(Classes, ADelegateKeepsShapesInputsAndRecords) {
  Open(Quadruple());
  Feed({1, 2});
  const TfLiteTensor* y = interpreter->output_tensor(0);
  ASSERT_EQ(interpreter->ModifyGraphWithDelegate(&delegate), kTfLiteOk) << reported;
  EXPECT_EQ(interpreter->execution_plan(), (std::vector{2, 1}));
  const auto& [node, registration] = *interpreter->node_and_registration(2);
  EXPECT_EQ(registration.builtin_code, kTfLiteBuiltinDelegate);
  EXPECT_EQ(node.delegate, &delegate);
  EXPECT_EQ(node.outputs->data[0], 1);
  EXPECT_EQ(Run(), (Floats{20, 40}));
  Feed({1, 2, 3});
  Run();
  EXPECT_EQ(Read(y), (Floats{20, 40, 60}));
}

TEST_F(Classes, AStaticDelegateLeavesTensorsAllocated) {
  Open(Quadruple());
  ASSERT_EQ(interpreter->ModifyGraphWithDelegate(&delegate), kTfLiteOk);
  Write(interpreter->input_tensor(0), {1});
  EXPECT_EQ(Run(), Floats{20});
}

TEST_F(Classes, ADelegateThatFailsToApplyRemovesThemAll) {
  Open(Quadruple());
  Feed({1});
  interpreter->ModifyGraphWithDelegate(&delegate);
  auto second = std::make_unique<Tenfold>();
  second->refuses = true;
  EXPECT_EQ(interpreter->ModifyGraphWithDelegate(std::move(second)), kTfLiteDelegateError);
  EXPECT_EQ(interpreter->execution_plan(), (std::vector{0, 1}));
  EXPECT_EQ(Run(), Floats{4});
}

TEST_F(Classes, OnlyInvokeWithCpuFallbackFallsBack) {
  for (const int64_t flags : {kTfLiteDelegateFlagsNone, kTfLiteDelegateFlagsAllowDynamicTensors}) {
    Open(Quadruple());
    delegate.flags = flags;
    delegate.fails = true;
    interpreter->ModifyGraphWithDelegate(&delegate);
    Feed({1, 2});
    EXPECT_EQ(interpreter->Invoke(), kTfLiteError);
    EXPECT_EQ(interpreter->execution_plan(), (std::vector{2, 1}));
    EXPECT_EQ(InterpreterUtils::InvokeWithCPUFallback(interpreter.get()), kTfLiteDelegateError);
    EXPECT_EQ(Read(interpreter->output_tensor(0)), (Floats{4, 8}));
    EXPECT_EQ(interpreter->execution_plan(), (std::vector{0, 1}));
    EXPECT_EQ(InterpreterUtils::InvokeWithCPUFallback(interpreter.get()), kTfLiteOk);
  }
}

TEST_F(Classes, BufferHandles) {
  Open(Quadruple());
  EXPECT_EQ(interpreter->SetBufferHandle(0, 0, &delegate), kTfLiteError);
  interpreter->ModifyGraphWithDelegate(&delegate);
  EXPECT_EQ(interpreter->SetBufferHandle(1, 0, &delegate), kTfLiteError);
  EXPECT_EQ(interpreter->SetBufferHandle(0, 0, &delegate), kTfLiteOk);
  EXPECT_EQ(interpreter->SetBufferHandle(3, 1, &delegate), kTfLiteOk);
  delegate.buffers[0] = {3};
  EXPECT_EQ(Run(), Floats{60});
  EXPECT_EQ(delegate.buffers[1], Floats{60});
  interpreter.reset();
  EXPECT_EQ(delegate.buffers[1], Floats());
}

}  // namespace
}  // namespace darter::c_api
