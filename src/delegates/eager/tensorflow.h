#pragma once

// An eager context of TensorFlow, through the C API of a library that is opened at run time.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "darter/operator.h"
#include "darter/status.h"
#include "flex/node_def.h"

namespace darter::delegates {

class TensorFlow {
 public:
  // A tensor of TensorFlow's. It must not outlive the context.
  struct TensorHandle;
  using Handle = std::shared_ptr<TensorHandle>;

  static Result<std::unique_ptr<TensorFlow>> Open(const std::string& library, int threads);
  ~TensorFlow();

  // Nothing for an operator that TensorFlow does not have.
  std::optional<bool> IsStateful(const flex::NodeDef& def);
  // Execute requires this, since TensorFlow crashes on an input too many.
  Status CheckInputCount(const flex::NodeDef& def, size_t count);
  // Adds those of a library to the whole process.
  Status LoadOperators(const std::string& library);
  Result<std::vector<Handle>> Execute(const flex::NodeDef& def, std::span<const Handle> inputs,
                                      size_t num_outputs);

  // These two copy the elements, so they are not for resources and variants.
  Result<Handle> Import(const Tensor& tensor);
  Status Export(const Handle& value, OpContext& node, int output);
  // Also checks that it is of that type.
  Result<Shape> ShapeOf(const Handle& value, DType type);

 private:
  struct Api;
  struct Context;
  struct Outcome;
  struct Dense;

  TensorFlow();
  Status Start(const std::string& library, int threads);
  // What the last call left in outcome_.
  Status Check() const;
  Handle Own(TensorHandle* handle) const;
  Dense* NewStrings(const Tensor& tensor, std::span<const int64_t> extents) const;

  std::unique_ptr<Api> api_;
  Outcome* outcome_ = nullptr;
  Context* context_ = nullptr;
};

}  // namespace darter::delegates
