#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "c_api/reporter.h"
#include "darter/interpreter.h"
#include "tensorflow/lite/c/common.h"

struct TfLiteInterpreterOptions {
  struct AddedOperator {
    darter::OpCode code;
    std::string custom_name;
    int32_t min_version;
    int32_t max_version;
    TfLiteRegistration registration;
  };

  // The caller's kernel for a node, if any. That of a TfLiteOperator has only
  // registration_external.
  std::optional<TfLiteRegistration> Find(const darter::Node& node) const;

  darter::InterpreterOptions interpreter{};
  int32_t threads = -1;
  darter::c_api::Reporter reporter{};
  std::vector<TfLiteDelegate*> delegates{};
  std::vector<AddedOperator> operators{};  // The last that fits is used.
  std::function<std::optional<TfLiteRegistration>(const darter::Node&)> resolver{};
  bool cancellation = false;
  bool fallback = false;
  bool nnapi = false;
  bool telemetry = false;
  bool incomplete = false;  // Memory ran out in a call that cannot say so.
};
