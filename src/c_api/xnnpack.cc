#include "c_api/xnnpack.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h"

struct TfLiteXNNPackDelegateWeightsCache {};

namespace {

struct Xnnpack : TfLiteDelegate {
  TfLiteXNNPackDelegateOptions options;
};

TfLiteStatus ClaimNothing(TfLiteContext* /*context*/, TfLiteDelegate* /*delegate*/) {
  return kTfLiteOk;
}

}  // namespace

// The options have grown and been reordered from one release of LiteRT to the next, and a caller
// leaves room only for those that it was built with. So this writes only as much as the shortest
// of them that is returned in memory, and Create reads only their first member.
struct ShortestXnnpackOptions {
  int64_t zeros[3];
};
DARTER_C_API ShortestXnnpackOptions
DefaultXnnpackOptions() asm("TfLiteXNNPackDelegateOptionsDefault");
ShortestXnnpackOptions DefaultXnnpackOptions() { return {}; }

TfLiteDelegate* TfLiteXNNPackDelegateCreate(const TfLiteXNNPackDelegateOptions* options) {
  return TfLiteXNNPackDelegateCreateWithThreadpool(options, nullptr);
}

TfLiteDelegate* TfLiteXNNPackDelegateCreateWithThreadpool(
    const TfLiteXNNPackDelegateOptions* options, TfLiteContext* context) {
  auto* delegate = new Xnnpack{};
  delegate->Prepare = ClaimNothing;
  delegate->data_ = delegate;
  delegate->options.weight_cache_file_descriptor = -1;
  int32_t& threads = delegate->options.num_threads;
  if (options != nullptr) std::memcpy(&threads, options, sizeof threads);
  if (threads <= 0 && context != nullptr) threads = context->recommended_num_threads;
  return delegate;
}

void TfLiteXNNPackDelegateDelete(TfLiteDelegate* delegate) {
  delete static_cast<Xnnpack*>(delegate);
}

const TfLiteXNNPackDelegateOptions* TfLiteXNNPackDelegateGetOptions(TfLiteDelegate* delegate) {
  return delegate == nullptr ? nullptr : &static_cast<Xnnpack*>(delegate)->options;
}
int TfLiteXNNPackDelegateGetFlags(TfLiteDelegate* /*delegate*/) { return 0; }
void* TfLiteXNNPackDelegateGetThreadPool(TfLiteDelegate* /*delegate*/) { return nullptr; }

TfLiteXNNPackDelegateWeightsCache* TfLiteXNNPackDelegateWeightsCacheCreate() {
  return new TfLiteXNNPackDelegateWeightsCache;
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

std::optional<int> darter::c_api::XnnpackThreads(const TfLiteDelegate& delegate) {
  if (delegate.Prepare != ClaimNothing) return {};
  return std::max(static_cast<const Xnnpack*>(delegate.data_)->options.num_threads, 1);
}
