// Nothing that is thrown reaches a caller of the C interface.

#include <algorithm>
#include <memory>
#include <optional>
#include <stdexcept>

#include "base/allocations.h"
#include "c_api/client.h"
#include "tensorflow/lite/c/c_api_experimental.h"

namespace darter::c_api {
namespace {

TfLiteRegistration Copier() {
  TfLiteRegistration kernel{};
  kernel.prepare = [](TfLiteContext* context, TfLiteNode* node) {
    TF_LITE_ENSURE_STATUS(context->AddTensors(context, 1, nullptr));
    return context->ResizeTensor(context, &context->tensors[node->outputs->data[0]],
                                 TfLiteIntArrayCopy(context->tensors[node->inputs->data[0]].dims));
  };
  kernel.invoke = [](TfLiteContext* context, TfLiteNode* node) {
    return TfLiteTensorCopy(&context->tensors[node->inputs->data[0]],
                            &context->tensors[node->outputs->data[0]]);
  };
  return kernel;
}

// Takes the first node, to do as the custom operator does.
TfLiteStatus TakeFirst(TfLiteContext* context, TfLiteDelegate* delegate) {
  TfLiteIntArray* const nodes = TfLiteIntArrayCreate(1);
  nodes->data[0] = 0;
  const TfLiteStatus status =
      context->ReplaceNodeSubsetsWithDelegateKernels(context, Copier(), nodes, delegate);
  TfLiteIntArrayFree(nodes);
  return status;
}

// A program that makes a call again, with the shortage over, if it fails.
class Persevering {
 public:
  Persevering(int failing, bool lasting) { shortage_.emplace(failing, lasting); }

  // Whether the shortage struck.
  bool Run(std::span<const std::byte> file) {
    const auto quiet = [](void* /*data*/, const char* /*format*/, va_list /*arguments*/) {};
    const std::unique_ptr<TfLiteModel, void (*)(TfLiteModel*)> model(
        Get([&] {
          return TfLiteModelCreateWithErrorReporter(file.data(), file.size(), quiet, nullptr);
        }),
        TfLiteModelDelete);
    TfLiteInterpreter* const interpreter = Get([&] {
      TfLiteInterpreterOptions* const options = Get(TfLiteInterpreterOptionsCreate);
      const TfLiteRegistration copier = Copier();
      TfLiteInterpreterOptionsSetErrorReporter(options, quiet, nullptr);
      TfLiteInterpreterOptionsAddCustomOp(options, "Mine", &copier, 1, 1);
      DarterInterpreterOptionsKeepTensor(options, 1);
      TfLiteInterpreter* const created = TfLiteInterpreterCreate(model.get(), options);
      TfLiteInterpreterOptionsDelete(options);
      return created;
    });
    TfLiteDelegate delegate = TfLiteDelegateCreate();
    delegate.Prepare = TakeFirst;
    TfLiteSignatureRunner* const runner =
        Get([&] { return TfLiteInterpreterGetSignatureRunner(interpreter, nullptr); });
    for (const int extent : {2, 3}) {
      if (extent == 3) Do(TfLiteInterpreterModifyGraphWithDelegate, interpreter, &delegate);
      Do(DarterInterpreterSetNumThreads, interpreter, extent);
      Do(TfLiteSignatureRunnerResizeInputTensor, runner, "x", &extent, 1);
      Do(TfLiteInterpreterAllocateTensors, interpreter);
      const TfLiteTensor* const kept =
          Get([&] { return TfLiteInterpreterGetTensor(interpreter, 1); });
      std::fill_n(TfLiteInterpreterGetInputTensor(interpreter, 0)->data.f, extent, extent);
      Do(TfLiteInterpreterInvoke, interpreter);
      EXPECT_EQ(kept->data.f[extent - 1], extent);
      EXPECT_EQ(TfLiteInterpreterGetOutputTensor(interpreter, 0)->data.f[extent - 1], -extent);
      EXPECT_EQ(Get([&] { return DarterInterpreterGetExecutionPlan(interpreter); })->size, 3);
      EXPECT_EQ(TfLiteInterpreterGetInputTensor(interpreter, 1), nullptr);
    }
    TfLiteSignatureRunnerDelete(runner);
    TfLiteInterpreterDelete(interpreter);
    const bool struck = !shortage_ || shortage_->struck();
    shortage_.reset();
    return struck;
  }

 private:
  template <typename Call>
  auto Get(const Call& call) -> decltype(call()) {
    if (const auto result = call()) return result;
    const bool struck = shortage_ && shortage_->struck();
    shortage_.reset();
    const auto result = call();
    if (!struck || !result) throw std::runtime_error("a call failed with memory to spare");
    return result;
  }
  template <typename Function, typename... Arguments>
  void Do(Function function, Arguments... arguments) {
    Get([&] { return function(arguments...) == kTfLiteOk; });
  }

  std::optional<test::Shortage> shortage_;
};

TEST(CShortage, AnyAllocationMayFailAndTheCallBeMadeAgain) {
  const std::vector<std::byte> file = *WriteTflite(Custom(2).Build());
  for (const bool lasting : {false, true}) {
    int failing = 1;
    for (bool struck = true; struck && !HasFailure(); ++failing) {
      SCOPED_TRACE(failing);
      ASSERT_NO_THROW(struck = Persevering(failing, lasting).Run(file));
    }
    EXPECT_GT(failing, 300);
  }
}

using CException = Client;

TEST_F(CException, OfAKernelIsReported) {
  TfLiteRegistration kernel = Copier();
  kernel.invoke = [](TfLiteContext*, TfLiteNode*) -> TfLiteStatus { throw std::logic_error("no"); };
  TfLiteInterpreterOptionsAddCustomOp(options, "Mine", &kernel, 1, 1);
  ASSERT_NE(Open(Custom(1)), nullptr);
  EXPECT_EQ(Call({1}), Floats());
  EXPECT_EQ(reported, "an exception was thrown: no");

  kernel.init = [](TfLiteContext*, const char*, size_t) -> void* { throw 1; };
  TfLiteInterpreterOptionsAddCustomOp(options, "Mine", &kernel, 1, 1);
  EXPECT_EQ(Open(Custom(1)), nullptr);
  EXPECT_EQ(reported, "an exception was thrown");
}

TEST_F(CException, OfASignaturesInnerTensorIsReported) {
  Graph graph = Quadruple().Build();
  graph.signatures[0].outputs = {{"sum", 1}};
  file = *WriteTflite(graph);
  model = TfLiteModelCreate(file.data(), file.size());
  interpreter = TfLiteInterpreterCreate(model, options);
  TfLiteSignatureRunner* const runner = TfLiteInterpreterGetSignatureRunner(interpreter, "scale");
  {
    const test::Shortage shortage(1);
    EXPECT_EQ(TfLiteSignatureRunnerGetOutputTensor(runner, "sum"), nullptr);
  }
  EXPECT_NE(TfLiteSignatureRunnerGetOutputTensor(runner, "sum"), nullptr);
  TfLiteSignatureRunnerDelete(runner);
}

}  // namespace
}  // namespace darter::c_api
