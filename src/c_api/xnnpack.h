#pragma once

#include <optional>

#include "tensorflow/lite/c/common.h"

namespace darter::c_api {

// The threads that it asks for, if it is one from TfLiteXNNPackDelegateCreate.
std::optional<int> XnnpackThreads(const TfLiteDelegate& delegate);

}  // namespace darter::c_api
