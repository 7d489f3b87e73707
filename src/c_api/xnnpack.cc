#include "c_api/xnnpack.h"

#include <algorithm>
#include <cstdint>
#include <new>
#include <string_view>

#include "base/check.h"
#include "tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h"

struct TfLiteXNNPackDelegateWeightsCache {};

namespace {

struct Xnnpack : TfLiteDelegate {
  TfLiteXNNPackDelegateOptions options;
  const char* refused;
};

constexpr std::string_view kInMemory = ":memory";

// The first option that Darter cannot honour, if any.
const char* Refused(const TfLiteXNNPackDelegateOptions& options) {
  if (options.flags & TFLITE_XNNPACK_DELEGATE_FLAG_FORCE_FP16) return "FORCE_FP16";
  if (options.flags & TFLITE_XNNPACK_DELEGATE_FLAG_SLOW_CONSISTENT_ARITHMETIC) {
    return "SLOW_CONSISTENT_ARITHMETIC";
  }
  if (options.runtime_flags != 0) return "runtime_flags";
  const char* const path = options.weight_cache_file_path;
  if (path != nullptr && *path != '\0' && path != kInMemory) return "weight_cache_file_path";
  if (options.weight_cache_file_descriptor > 0) return "weight_cache_file_descriptor";
  if (options.weight_cache_provider != nullptr) return "weight_cache_provider";
  return options.weight_cache_lock_memory ? "weight_cache_lock_memory" : nullptr;
}

TfLiteStatus ClaimNothing(TfLiteContext* /*context*/, TfLiteDelegate* /*delegate*/) {
  return kTfLiteOk;
}

}  // namespace

// The options have grown and been reordered from one release of LiteRT to the next, and a program
// that was built with its headers has room only for those. These three functions are for such
// programs, and touch only what the releases have in common.
struct ShortestXnnpackOptions {
  int32_t num_threads;
  // `flags` and half of an aligned pointer, or `runtime_flags` and `flags`. In either case the bit
  // of TFLITE_XNNPACK_DELEGATE_FLAG_FORCE_FP16 is set only to force float16.
  uint32_t flags[2];
  uint32_t rest[3];  // With these, it is returned in memory as the real ones are.
};
DARTER_C_API ShortestXnnpackOptions ShortestDefaults() asm("TfLiteXNNPackDelegateOptionsDefault");
DARTER_C_API TfLiteDelegate* CreateFromShortest(const ShortestXnnpackOptions* given) asm(
    "TfLiteXNNPackDelegateCreate");
DARTER_C_API TfLiteDelegate* CreateFromShortestWithContext(
    const ShortestXnnpackOptions* given,
    TfLiteContext* context) asm("TfLiteXNNPackDelegateCreateWithThreadpool");

ShortestXnnpackOptions ShortestDefaults() { return {}; }

TfLiteDelegate* CreateFromShortest(const ShortestXnnpackOptions* given) {
  return CreateFromShortestWithContext(given, nullptr);
}

TfLiteDelegate* CreateFromShortestWithContext(const ShortestXnnpackOptions* given,
                                              TfLiteContext* context) {
  if (given == nullptr) return DarterXnnpackDelegateCreate(nullptr, context);
  TfLiteXNNPackDelegateOptions options{};
  options.num_threads = given->num_threads;
  options.flags = (given->flags[0] | given->flags[1]) & TFLITE_XNNPACK_DELEGATE_FLAG_FORCE_FP16;
  return DarterXnnpackDelegateCreate(&options, context);
}

TfLiteDelegate* DarterXnnpackDelegateCreate(const TfLiteXNNPackDelegateOptions* options,
                                            TfLiteContext* context) {
  auto* delegate = new (std::nothrow) Xnnpack{};
  if (delegate == nullptr) return nullptr;
  delegate->Prepare = ClaimNothing;
  delegate->data_ = delegate;
  if (options != nullptr) delegate->options = *options;
  delegate->refused = Refused(delegate->options);
  int32_t& threads = delegate->options.num_threads;
  if (threads <= 0 && context != nullptr) threads = context->recommended_num_threads;
  return delegate;
}

void TfLiteXNNPackDelegateDelete(TfLiteDelegate* delegate) {
  delete static_cast<Xnnpack*>(delegate);
}

const TfLiteXNNPackDelegateOptions* TfLiteXNNPackDelegateGetOptions(TfLiteDelegate* delegate) {
  return delegate == nullptr ? nullptr : &static_cast<Xnnpack*>(delegate)->options;
}
int TfLiteXNNPackDelegateGetFlags(TfLiteDelegate* delegate) {
  return delegate == nullptr ? 0 : static_cast<Xnnpack*>(delegate)->options.flags;
}
void* TfLiteXNNPackDelegateGetThreadPool(TfLiteDelegate* /*delegate*/) { return nullptr; }

bool TfLiteXNNPackDelegateCanUseInMemoryWeightCacheProvider() { return true; }
const char* TfLiteXNNPackDelegateInMemoryFilePath() { return kInMemory.data(); }
TfLiteXNNPackDelegateWeightsCache* TfLiteXNNPackDelegateWeightsCacheCreate() {
  return new (std::nothrow) TfLiteXNNPackDelegateWeightsCache;
}
TfLiteXNNPackDelegateWeightsCache* TfLiteXNNPackDelegateWeightsCacheCreateWithSize(
    size_t /*size*/) {
  return TfLiteXNNPackDelegateWeightsCacheCreate();
}
bool TfLiteXNNPackDelegateWeightsCacheFinalizeSoft(TfLiteXNNPackDelegateWeightsCache* cache) {
  return cache != nullptr;
}
bool TfLiteXNNPackDelegateWeightsCacheFinalizeHard(TfLiteXNNPackDelegateWeightsCache* cache) {
  return cache != nullptr;
}
void TfLiteXNNPackDelegateWeightsCacheDelete(TfLiteXNNPackDelegateWeightsCache* cache) {
  delete cache;
}

bool darter::c_api::IsXnnpack(const TfLiteDelegate& delegate) {
  return delegate.Prepare == ClaimNothing;
}

darter::Result<int> darter::c_api::XnnpackThreads(const TfLiteDelegate& delegate) {
  const auto& xnnpack = *static_cast<const Xnnpack*>(delegate.data_);
  if (xnnpack.refused != nullptr)
    return Unsupported("XNNPACK's {} is not supported", xnnpack.refused);
  return std::max(xnnpack.options.num_threads, 1);
}
