#pragma once

#include "darter/status.h"
#include "tensorflow/lite/c/common.h"

namespace darter::c_api {

// Whether it comes from TfLiteXNNPackDelegateCreate.
bool IsXnnpack(const TfLiteDelegate& delegate);
// The threads that such a delegate asks for, unless it also asks for what Darter cannot do.
Result<int> XnnpackThreads(const TfLiteDelegate& delegate);

}  // namespace darter::c_api
