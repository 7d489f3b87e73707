#pragma once

#include <string>
#include <vector>

#include "darter/c_api.h"

namespace tflite {

// The operators of an interpreter. Unless it is a BuiltinOpResolver, only those that were added.
class OpResolver {
 public:
  virtual ~OpResolver() = default;

  // Among those that were added.
  const TfLiteRegistration* FindOp(const char* name, int version) const {
    for (auto op = customs_.rbegin(); op != customs_.rend(); ++op) {
      if (op->name == name && version >= op->min_version && version <= op->max_version) {
        return &op->registration;
      }
    }
    return nullptr;
  }

 protected:
  enum class Builtins { kNone, kFast, kReference };
  struct Custom {
    std::string name;
    TfLiteRegistration registration;
    int min_version;
    int max_version;
  };

  friend class InterpreterBuilder;
  friend class MutableOpResolver;

  Builtins builtins_ = Builtins::kNone;
  std::vector<Custom> customs_;
};

class MutableOpResolver : public OpResolver {
 public:
  void AddCustom(const char* name, const TfLiteRegistration* registration, int version = 1) {
    AddCustom(name, registration, version, version);
  }
  void AddCustom(const char* name, const TfLiteRegistration* registration, int min_version,
                 int max_version) {
    customs_.push_back({name, *registration, min_version, max_version});
  }
  void AddAll(const MutableOpResolver& other) {
    const std::vector<Custom> added = other.customs_;
    customs_.insert(customs_.end(), added.begin(), added.end());
    if (other.builtins_ != Builtins::kNone) builtins_ = other.builtins_;
  }
};

}  // namespace tflite
