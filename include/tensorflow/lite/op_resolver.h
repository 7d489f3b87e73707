#pragma once

#include <list>
#include <string>

#include "darter/c_api.h"
#include "tensorflow/lite/schema/schema_generated.h"

// Marks a library whose resolvers are these classes and not LiteRT's, so that Python may call it.
extern "C" [[gnu::used]] TFL_CAPI_EXPORT inline void DarterOpResolverV1() {}

namespace tflite {

// Finds the kernels of an interpreter while it is built. Null means that there is none.
class OpResolver {
 public:
  virtual ~OpResolver() = default;

  virtual const TfLiteRegistration* FindOp(BuiltinOperator code, int version) const = 0;
  // Where this finds none, Darter's own custom operators and the delegates are tried.
  virtual const TfLiteRegistration* FindOp(const char* name, int version) const = 0;

 protected:
  enum class Builtins { kNone, kFast, kReference };

  friend class InterpreterBuilder;
  friend class MutableOpResolver;

  Builtins builtins_ = Builtins::kNone;
};

// Of the kernels that fit, it finds the one that was added last.
class MutableOpResolver : public OpResolver {
 public:
  const TfLiteRegistration* FindOp(BuiltinOperator code, int version) const override {
    const TfLiteRegistration* added = Find(code, "", version);
    return added != nullptr || builtins_ == Builtins::kNone ? added : DarterOwnKernel(code);
  }
  const TfLiteRegistration* FindOp(const char* name, int version) const override {
    return Find(BuiltinOperator_CUSTOM, name, version);
  }

  void AddBuiltin(BuiltinOperator code, const TfLiteRegistration* registration, int version = 1) {
    Add(code, "", registration, version, version);
  }
  void AddBuiltin(BuiltinOperator code, const TfLiteRegistration* registration, int min_version,
                  int max_version) {
    Add(code, "", registration, min_version, max_version);
  }
  void AddCustom(const char* name, const TfLiteRegistration* registration, int version = 1) {
    Add(BuiltinOperator_CUSTOM, name, registration, version, version);
  }
  void AddCustom(const char* name, const TfLiteRegistration* registration, int min_version,
                 int max_version) {
    Add(BuiltinOperator_CUSTOM, name, registration, min_version, max_version);
  }
  void AddAll(const MutableOpResolver& other) {
    for (const Added& op : std::list<Added>(other.added_)) {
      Add(op.code, op.name.c_str(), &op.registration, op.min_version, op.max_version);
    }
    if (other.builtins_ != Builtins::kNone) builtins_ = other.builtins_;
  }

 private:
  struct Added {
    BuiltinOperator code;
    std::string name;
    TfLiteRegistration registration;
    int min_version;
    int max_version;
  };

  // Virtual, so that a caller that was built with another standard library does not touch the list.
  virtual void Add(BuiltinOperator code, const char* name, const TfLiteRegistration* registration,
                   int min_version, int max_version) {
    if (registration == nullptr) return;  // LiteRT's way to leave an operator out of a build.
    added_.push_back({code, name, *registration, min_version, max_version});
  }

  const TfLiteRegistration* Find(BuiltinOperator code, const char* name, int version) const {
    for (auto op = added_.rbegin(); op != added_.rend(); ++op) {
      const bool has_version = version >= op->min_version && version <= op->max_version;
      if (op->code == code && op->name == name && has_version) return &op->registration;
    }
    return nullptr;
  }

  std::list<Added> added_;
};

}  // namespace tflite
