#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "abi/custom_nodes.h"
#include "darter/interpreter.h"
#include "darter/model.h"
#include "python/errors.h"

namespace darter::python {

struct LoadedModel {
  nb::object content;  // The bytes that the model reads in place, if it is not in a file.
  Model model;
};

// An interpreter that Python cannot misuse: every index is checked, a second thread is turned away,
// and memory stays where it is while an array views it. The exceptions are LiteRT's.
class Session {
 public:
  // Exports a tensor's memory to an array, and counts as a view while it lives.
  class Lease {
   public:
    Lease(Session& session, const Tensor& tensor, bool read_only);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    static int GetBuffer(PyObject* self, Py_buffer* view, int flags);

   private:
    Session& session_;
    nb::object keep_alive_;
    void* data_;
    size_t bytes_;
    bool read_only_;
  };

  Session(LoadedModel model, InterpreterOptions options, std::span<const std::string> registerers);

  const Graph& graph() const { return loaded_.model.graph(); }
  const Subgraph& subgraph(int32_t index) const;
  void RequireSupported() const { OkOrRaise(PyExc_RuntimeError, interpreter_.status()); }
  nb::dict Describe(int32_t tensor, int32_t subgraph);

  void Resize(int32_t tensor, const std::vector<int64_t>& extents, bool strict, int32_t subgraph);
  void Allocate(int32_t subgraph);
  void Set(int32_t tensor, nb::handle value, int32_t subgraph);
  void Invoke(int32_t subgraph);
  nb::object Get(int32_t tensor, int32_t subgraph);
  nb::object View(int32_t tensor);

  // Resizes, allocates, sets, invokes and gets, with no other thread in between.
  nb::list Call(int32_t subgraph, const std::vector<int32_t>& inputs, const nb::list& values,
                const std::vector<int32_t>& outputs);

  void ResetVariableTensors();
  void ResetState();
  nb::bytes SaveState();
  void RestoreState(const nb::bytes& saved);
  void Cancel();

  nb::list ExecutionPlan(int32_t subgraph);
  nb::list DelegateFailures();

 private:
  class Turn;

  Result<Interpreter> Start(InterpreterOptions options, std::span<const std::string> registerers);
  Interpreter& interpreter();
  Runner& runner(int32_t subgraph);
  const TensorInfo& info(int32_t tensor, int32_t subgraph) const;
  const Tensor& Readable(int32_t tensor, int32_t subgraph);
  void RequireNoViews() const;
  [[noreturn]] void RaiseAt(const char* action, int32_t tensor, int32_t subgraph,
                            const Status& fault) const;

  LoadedModel loaded_;
  abi::CustomNodes custom_nodes_;
  // A model with unsupported operators can still be described; using it raises this failure.
  Result<Interpreter> interpreter_;
  // The GIL guards these two.
  bool busy_ = false;
  int64_t views_ = 0;
};

}  // namespace darter::python
