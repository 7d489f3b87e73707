#pragma once

#include "darter/status.h"
#include "tensorflow/lite/c/c_api.h"

namespace darter::c_api {

// Where failures are told: to the caller's function, or else to the standard error stream.
struct Reporter {
  TfLiteStatus operator()(const Status& status) const {
    return status.ok() ? kTfLiteOk : Tell(status);
  }
  // The pointer, or null after telling why there is none.
  template <typename T>
  T* operator()(const Result<T*>& result) const {
    return (*this)(result.status()) == kTfLiteOk ? *result : nullptr;
  }

  DarterReporter function = nullptr;
  void* user_data = nullptr;

 private:
  [[gnu::cold]] TfLiteStatus Tell(const Status& failure) const;
};

}  // namespace darter::c_api
