#include <sys/mman.h>

#include <atomic>
#include <thread>

#include "c_api/client.h"
#include "tensorflow/lite/c/c_api_opaque.h"
#include "tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h"

// As a program that was built with shorter options than ours sees it.
struct OldXnnpackOptions {
  int32_t num_threads;
  uint32_t flags;
  void* weights_cache;
  bool handle_variable_ops;
};
extern "C" OldXnnpackOptions OldXnnpackDefaults() asm("TfLiteXNNPackDelegateOptionsDefault");
extern "C" TfLiteDelegate* OldXnnpackCreate(const void*) asm("TfLiteXNNPackDelegateCreate");

namespace darter::c_api {
namespace {

using CApi = Client;

TEST_F(CApi, OutlivesItsModelAndOptions) {
  Open(Quadruple());
  TfLiteModelDelete(std::exchange(model, nullptr));
  TfLiteInterpreterOptionsDelete(std::exchange(options, nullptr));
  EXPECT_EQ(Call({1, 2}), (Floats{4, 8}));
}

TEST_F(CApi, IsDeletedWithoutReadingTheModel) {
  Load(Quadruple());
  void* bytes =
      mmap(nullptr, file.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::memcpy(bytes, file.data(), file.size());
  TfLiteModel* borrowed = TfLiteModelCreate(bytes, file.size());
  interpreter = TfLiteInterpreterCreate(borrowed, nullptr);
  EXPECT_EQ(Call({1}), Floats{4});
  mprotect(bytes, file.size(), PROT_NONE);
  TfLiteInterpreterDelete(std::exchange(interpreter, nullptr));
  TfLiteModelDelete(borrowed);
  munmap(bytes, file.size());
}

TEST_F(CApi, RecordsDescribeTensorsBeforeAllocationAndKeepTheirAddress) {
  Open(Quadruple());
  TfLiteTensor* x = input();
  const TfLiteTensor* y = output();
  EXPECT_EQ(TfLiteTensorType(x), kTfLiteFloat32);
  EXPECT_STREQ(TfLiteTensorName(y), "y");
  EXPECT_EQ(TfLiteTensorDim(x, 0), 1);
  EXPECT_EQ(x->dims_signature->data[0], -1);
  EXPECT_EQ(Write(x, {1}), kTfLiteError);
  for (const int extent : {3, 1000, 0, 2}) {
    ASSERT_EQ(Resize(extent), kTfLiteOk);
    ASSERT_EQ(Allocate(), kTfLiteOk);
    EXPECT_EQ(TfLiteTensorDim(y, 0), extent);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(x->data.raw) % 64, 0U);
    EXPECT_EQ(Write(x, Floats(extent, 1)), kTfLiteOk);
    EXPECT_EQ(Allocate(), kTfLiteOk);
    std::thread([&] { EXPECT_EQ(Invoke(), kTfLiteOk); }).join();
    EXPECT_EQ(Read(y), Floats(extent, 4));
  }
}

TEST_F(CApi, MistakesAreReportedInFinishedText) {
  GraphBuilder builder = Quadruple();
  builder.main().info(0).name = "100%s";
  Open(builder);
  EXPECT_EQ(Invoke(), kTfLiteError);
  EXPECT_EQ(reported, "tensors must be allocated before a run, and again after a resize");
  EXPECT_EQ(Resize(-2), kTfLiteError);
  EXPECT_TRUE(reported.starts_with("tensor 0 ('100%%s'): ")) << reported;
  EXPECT_EQ(TfLiteInterpreterGetInputTensor(interpreter, 1), nullptr);
  EXPECT_EQ(reported, "input 1 is not one of the model's 1");
  EXPECT_EQ(TfLiteInterpreterGetOutputTensor(interpreter, -1), nullptr);
  EXPECT_EQ(TfLiteInterpreterGetTensor(interpreter, 4), nullptr);
  EXPECT_EQ(TfLiteInterpreterResizeInputTensor(interpreter, 0, nullptr, -1), kTfLiteError);
  EXPECT_EQ(TfLiteInterpreterCancel(interpreter), kTfLiteError);
  EXPECT_EQ(TfLiteInterpreterCreate(nullptr, options), nullptr);
  EXPECT_EQ(Call({1, 2}), (Floats{4, 8}));
  EXPECT_EQ(Write(input(), {1}), kTfLiteError);
  EXPECT_EQ(Write(TfLiteInterpreterGetTensor(interpreter, 2), {1}), kTfLiteError);  // A constant.
}

TEST_F(CApi, WhatCannotBeHonouredFails) {
  TfLiteInterpreterOptionsSetUseNNAPI(options, true);
  EXPECT_EQ(Open(Quadruple()), nullptr);
  EXPECT_EQ(reported, "NNAPI is not supported");
  TfLiteInterpreterOptionsSetUseNNAPI(options, false);
  EXPECT_EQ(TfLiteInterpreterCreateWithSelectedOps(model, options), nullptr);
  EXPECT_EQ(reported, "node 0 (ADD): version 1 is not among the operators that were selected");
  ASSERT_NE(Open(Custom(1)), nullptr);
  EXPECT_EQ(Allocate(), kTfLiteUnresolvedOps);
  EXPECT_EQ(reported, "the model uses unsupported operators: Mine (custom)");
  TfLiteInterpreterOptionsSetTelemetryProfiler(
      options, reinterpret_cast<TfLiteTelemetryProfilerStruct*>(this));
  EXPECT_EQ(Open(Quadruple()), nullptr);
}

TEST_F(CApi, AnIntermediateHasItsValueOrNone) {
  Open(Quadruple());
  const TfLiteTensor* sum = TfLiteInterpreterGetTensor(interpreter, 1);
  Call({1, 2});
  EXPECT_EQ(sum->data.raw, nullptr);
  EXPECT_EQ(TfLiteInterpreterEnsureTensorDataIsReadable(interpreter, 1), kTfLiteError);
  DarterInterpreterOptionsKeepTensor(options, 1);
  sum = TfLiteInterpreterGetTensor(Open(Quadruple()), 1);
  Call({1, 2});
  EXPECT_EQ(Read(sum), (Floats{2, 4}));
}

TEST_F(CApi, FollowsDataPointersThatTheCallerOverwrites) {
  Open(Quadruple());
  Call({0, 0});
  for (const float value : {1.0F, 2.0F}) {
    Floats x = {value, -value};
    Floats y(2);
    input()->data.f = x.data();
    const_cast<TfLiteTensor*>(output())->data.f = y.data();
    EXPECT_EQ(Invoke(), kTfLiteOk);
    EXPECT_EQ(y, (Floats{4 * value, -4 * value}));
  }
  EXPECT_EQ(Call({1, 2, 3}), (Floats{4, 8, 12}));
}

TEST_F(CApi, CustomAllocations) {
  Open(Quadruple());
  alignas(64) float memory[3] = {};
  const auto place = [&](TfLiteCustomAllocation allocation, int64_t flags) {
    return TfLiteInterpreterSetCustomAllocationForTensor(interpreter, 3, &allocation, flags);
  };
  EXPECT_EQ(place({memory + 1, 8}, 0), kTfLiteError);
  EXPECT_EQ(place({memory + 1, 8}, kTfLiteCustomAllocationFlagsSkipAlignCheck), kTfLiteOk);
  EXPECT_EQ(Call({1, 2}), (Floats{4, 8}));
  EXPECT_EQ(memory[2], 8);
  EXPECT_EQ(Call({1, 2, 3}), Floats());
  EXPECT_EQ(reported, "tensor 3 ('y'): a tensor of 12 bytes does not fit the 8 bytes bound to it");
}

TEST_F(CApi, Signatures) {
  GraphBuilder builder = Quadruple();
  SubgraphBuilder other = builder.AddSubgraph();
  other.Output(other.Apply(OpCode::kNeg, {other.Input(DType::kFloat32, {-1}, "a")}), "b");
  other.AddSignature("negate");
  Open(builder);
  EXPECT_EQ(TfLiteInterpreterGetSignatureCount(interpreter), 2);
  EXPECT_STREQ(TfLiteInterpreterGetSignatureKey(interpreter, 0), "negate");
  EXPECT_EQ(TfLiteInterpreterGetSignatureKey(interpreter, 2), nullptr);
  EXPECT_EQ(TfLiteInterpreterGetSignatureRunner(interpreter, "none"), nullptr);
  TfLiteSignatureRunner* runner = TfLiteInterpreterGetSignatureRunner(interpreter, "negate");
  EXPECT_STREQ(TfLiteSignatureRunnerGetInputName(runner, 0), "a");
  EXPECT_EQ(TfLiteSignatureRunnerGetInputTensor(runner, "b"), nullptr);
  EXPECT_EQ(reported, "the signature has no input 'b'");
  const int two = 2;
  EXPECT_EQ(TfLiteSignatureRunnerResizeInputTensor(runner, "a", &two, 1), kTfLiteOk);
  EXPECT_EQ(TfLiteSignatureRunnerAllocateTensors(runner), kTfLiteOk);
  Write(TfLiteSignatureRunnerGetInputTensor(runner, "a"), {1, 2});
  EXPECT_EQ(TfLiteSignatureRunnerInvoke(runner), kTfLiteOk);
  EXPECT_EQ(Read(TfLiteSignatureRunnerGetOutputTensor(runner, "b")), (Floats{-1, -2}));
  TfLiteSignatureRunnerDelete(runner);
}

TEST_F(CApi, StringsAndShapesThatDependOnData) {
  GraphBuilder builder;
  SubgraphBuilder main = builder.main();
  const int32_t words = main.Input(DType::kString, {-1});
  main.Output(main.Apply(OpCode::kGather, {words, main.Constant<int32_t>({2}, {1, 0})}));
  Open(builder);
  Allocate();
  const char* texts[] = {"a", "longer", "unused"};
  const int lengths[] = {1, 6, 6};
  EXPECT_EQ(TfLiteOpaqueTensorWriteStrings(reinterpret_cast<TfLiteOpaqueTensor*>(input()), texts, 3,
                                           lengths),
            kTfLiteOk);
  ASSERT_EQ(Invoke(), kTfLiteOk) << reported;
  const auto* result = reinterpret_cast<const TfLiteOpaqueTensor*>(output());
  const char* text = nullptr;
  int length = 0;
  EXPECT_EQ(TfLiteOpaqueTensorGetString(result, 2, &text, &length), kTfLiteError);
  ASSERT_EQ(TfLiteOpaqueTensorGetString(result, 0, &text, &length), kTfLiteOk);
  EXPECT_EQ(std::string(text, length), "longer");
}

TEST_F(CApi, VariableTensors) {
  GraphBuilder builder;
  SubgraphBuilder main = builder.main();
  const int32_t x = main.Input(DType::kFloat32, {1});
  main.Output(main.Apply(OpCode::kAdd, {x, main.Variable(DType::kFloat32, {1})}));
  Open(builder);
  Allocate();
  ASSERT_EQ(TfLiteInterpreterGetVariableTensorCount(interpreter), 1);
  Write(TfLiteInterpreterGetVariableTensor(interpreter, 0), {5});
  EXPECT_EQ(Call({1}), Floats{6});
  EXPECT_EQ(TfLiteInterpreterResetVariableTensors(interpreter), kTfLiteOk);
  EXPECT_EQ(Call({1}), Floats{1});
}

TEST_F(CApi, CancelsAnEndlessLoop) {
  GraphBuilder builder;
  SubgraphBuilder main = builder.main();
  for (int i = 0; i < 2; ++i) {
    SubgraphBuilder same = builder.AddSubgraph();
    same.Output(same.Input(DType::kBool, {1}));
  }
  main.Output(main.Apply(OpCode::kWhile, {main.Input(DType::kBool, {1})}, WhileOptions{1, 2}));
  TfLiteInterpreterOptionsEnableCancellation(options, true);
  Open(builder);
  Allocate();
  input()->data.b[0] = true;
  std::atomic<bool> done = false;
  std::thread canceller([&] {
    for (; !done; std::this_thread::yield()) TfLiteInterpreterCancel(interpreter);
  });
  EXPECT_EQ(Invoke(), kTfLiteCancelled);
  done = true;
  canceller.join();
  input()->data.b[0] = false;
  EXPECT_EQ(Invoke(), kTfLiteOk);
}

TEST_F(CApi, XnnpackGivesItsThreadsWhateverTheSizeOfItsOptions) {
  struct Guarded {
    OldXnnpackOptions options = OldXnnpackDefaults();
  };
  alignas(8) char memory[sizeof(TfLiteXNNPackDelegateOptions)];
  std::memset(memory, 0x55, sizeof memory);
  (new (memory) Guarded)->options.num_threads = 3;
  EXPECT_EQ(memory[sizeof(Guarded)], 0x55);
  TfLiteDelegate* xnnpack = OldXnnpackCreate(memory);
  TfLiteInterpreterOptionsSetNumThreads(options, 1);
  TfLiteInterpreterOptionsAddDelegate(options, xnnpack);
  EXPECT_EQ(DarterInterpreterGetNumThreads(Open(Quadruple())), 3);
  EXPECT_EQ(Call({1}), Floats{4});
  TfLiteInterpreterDelete(std::exchange(interpreter, nullptr));
  TfLiteXNNPackDelegateDelete(xnnpack);

  const TfLiteXNNPackDelegateOptions zeros{};
  for (const TfLiteXNNPackDelegateOptions* given : {&zeros, decltype(&zeros){}}) {
    xnnpack = TfLiteXNNPackDelegateCreate(given);
    interpreter = TfLiteInterpreterCreate(model, nullptr);
    EXPECT_EQ(TfLiteInterpreterModifyGraphWithDelegate(interpreter, xnnpack), kTfLiteOk);
    EXPECT_EQ(Call({1}), Floats{4});
    TfLiteInterpreterDelete(std::exchange(interpreter, nullptr));
    TfLiteXNNPackDelegateDelete(xnnpack);
  }
}

TEST_F(CApi, XnnpackRefusesWhatItCannotHonour) {
  Load(Quadruple());
  const auto failure_with = [&](TfLiteDelegate* xnnpack) {
    reported.clear();
    interpreter = TfLiteInterpreterCreate(model, options);
    const TfLiteStatus status = TfLiteInterpreterModifyGraphWithDelegate(interpreter, xnnpack);
    EXPECT_EQ(status, reported.empty() ? kTfLiteOk : kTfLiteDelegateError);
    EXPECT_EQ(Call({1}), Floats{4});
    TfLiteInterpreterDelete(std::exchange(interpreter, nullptr));
    TfLiteXNNPackDelegateDelete(xnnpack);
    return reported;
  };
  TfLiteXNNPackDelegateOptions given = TfLiteXNNPackDelegateOptionsDefault();
  given.flags = TFLITE_XNNPACK_DELEGATE_FLAG_QS8;
  given.weight_cache_file_path = TfLiteXNNPackDelegateInMemoryFilePath();
  EXPECT_EQ(failure_with(TfLiteXNNPackDelegateCreate(&given)), "");
  given.weight_cache_file_path = "weights.cache";
  EXPECT_EQ(failure_with(TfLiteXNNPackDelegateCreate(&given)),
            "XNNPACK's weight_cache_file_path is not supported");

  given.flags |= TFLITE_XNNPACK_DELEGATE_FLAG_FORCE_FP16;
  OldXnnpackOptions old{1, TFLITE_XNNPACK_DELEGATE_FLAG_QS8, &given, false};
  EXPECT_EQ(failure_with(OldXnnpackCreate(&old)), "");
  old.flags = given.flags;
  for (TfLiteDelegate* half :
       {TfLiteXNNPackDelegateCreate(&given), OldXnnpackCreate(&given), OldXnnpackCreate(&old)}) {
    EXPECT_EQ(failure_with(half), "XNNPACK's FORCE_FP16 is not supported");
  }
}

TEST_F(CApi, ChangingThreadsMovesNoTensor) {
  Open(Quadruple());
  Call(Floats(5000, 1));
  const float* before = output()->data.f;
  EXPECT_EQ(DarterInterpreterSetNumThreads(interpreter, 2), kTfLiteOk);
  input()->data.f[4999] = 2;
  EXPECT_EQ(Invoke(), kTfLiteOk);
  EXPECT_EQ(before[4999], 8);
  EXPECT_EQ(DarterInterpreterSetNumThreads(interpreter, -2), kTfLiteError);
}

}  // namespace
}  // namespace darter::c_api
