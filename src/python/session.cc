#include "python/session.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "base/check.h"
#include "format/context.h"
#include "graph/resize.h"
#include "python/arrays.h"
#include "python/delegates.h"
#include "python/details.h"
#include "python/registerers.h"

namespace darter::python {
namespace {

void RunWithoutGil(Runner& runner, Status (Runner::*step)()) {
  Status status;
  {
    const nb::gil_scoped_release released;
    status = (runner.*step)();
  }
  OkOrRaise(PyExc_RuntimeError, status);
}

// As in LiteRT, a number of rank 0 is a NumPy scalar.
nb::object CopyOut(const Tensor& tensor) {
  nb::object array = CopyToArray(tensor);
  if (tensor.rank() > 0 || tensor.type == DType::kString) return array;
  return array[nb::tuple()];
}

}  // namespace

// One thread's use of the interpreter, from the start of a call to its end.
class Session::Turn {
 public:
  explicit Turn(Session& session) : busy_(session.busy_) {
    if (std::exchange(busy_, true)) {
      Raise(PyExc_RuntimeError, Invalid("another thread is using this interpreter; give each "
                                        "thread its own, or share one darter.load() model"));
    }
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { busy_ = false; }

 private:
  bool& busy_;
};

Session::Lease::Lease(Session& session, const Tensor& tensor, bool read_only)
    : session_(session),
      keep_alive_(nb::find(session)),
      data_(tensor.data),
      bytes_(tensor.bytes),
      read_only_(read_only) {
  ++session_.views_;
}

Session::Lease::~Lease() { --session_.views_; }

int Session::Lease::GetBuffer(PyObject* self, Py_buffer* view, int flags) {
  const Lease& lease = *nb::inst_ptr<Lease>(self);
  return PyBuffer_FillInfo(view, self, lease.data_, static_cast<Py_ssize_t>(lease.bytes_),
                           lease.read_only_ ? 1 : 0, flags);
}

Session::Session(LoadedModel model, InterpreterOptions options,
                 std::span<const std::string> registerers)
    : loaded_(std::move(model)), interpreter_(Start(std::move(options), registerers)) {
  if (interpreter_.status().code() != StatusCode::kUnsupported) {
    OkOrRaise(PyExc_ValueError, interpreter_.status());
  }
}

Result<Interpreter> Session::Start(InterpreterOptions options,
                                   std::span<const std::string> registerers) {
  RETURN_IF_ERROR(custom_nodes_.Add(graph(), CallRegisterers(registerers), options.threads, false));
  options.node_operators = custom_nodes_.operators();
  return Interpreter::Create(loaded_.model, std::move(options));
}

Interpreter& Session::interpreter() {
  RequireSupported();
  return *interpreter_;
}

Runner& Session::runner(int32_t subgraph) {
  if (subgraph == 0) return interpreter().main();
  return *ValueOrRaise(PyExc_ValueError, interpreter().subgraph(subgraph));
}

const Subgraph& Session::subgraph(int32_t index) const {
  const std::vector<Subgraph>& subgraphs = graph().subgraphs;
  if (index < 0 || index >= std::ssize(subgraphs)) {
    Raise(PyExc_ValueError,
          Invalid("subgraph {} is not one of the model's {}", index, subgraphs.size()));
  }
  return subgraphs[index];
}

const TensorInfo& Session::info(int32_t tensor, int32_t subgraph) const {
  const std::vector<TensorInfo>& tensors = this->subgraph(subgraph).tensors;
  if (tensor < 0 || tensor >= std::ssize(tensors)) {
    Raise(PyExc_ValueError,
          Invalid("tensor {} is not one of the subgraph's {}", tensor, tensors.size()));
  }
  return tensors[tensor];
}

void Session::RaiseAt(const char* action, int32_t tensor, int32_t subgraph,
                      const Status& fault) const {
  const Status placed = AtTensor(tensor, info(tensor, subgraph), fault);
  Raise(PyExc_ValueError, Invalid("cannot {} {}", action, placed.message()));
}

void Session::RequireNoViews() const {
  if (views_ == 0) return;
  Raise(PyExc_RuntimeError,
        Invalid("an array still views the interpreter's memory, which this call may move; keep "
                "the function that tensor() returns, not the array that the function gives"));
}

const Tensor& Session::Readable(int32_t tensor, int32_t subgraph) {
  const TensorInfo& declared = info(tensor, subgraph);
  const DType type = declared.tensor.type;
  if (type == DType::kResource || type == DType::kVariant || declared.sparsity != nullptr) {
    RaiseAt("read", tensor, subgraph,
            Invalid("a {} tensor is not an array",
                    declared.sparsity != nullptr ? "sparse" : Name(type)));
  }
  if (declared.is_constant()) return declared.tensor;
  Runner& owner = runner(subgraph);
  const Result<const Tensor*> value = owner.Read(tensor);
  if (value.ok()) return **value;
  if (subgraph != 0 || std::ranges::count(owner.inputs(), tensor) > 0 ||
      std::ranges::count(owner.outputs(), tensor) > 0) {
    Raise(PyExc_ValueError, value.status());
  }
  Raise(PyExc_ValueError,
        Invalid("{} (pass keep_tensors=[{}] or experimental_preserve_all_tensors=True)",
                value.status().message(), tensor));
}

nb::dict Session::Describe(int32_t tensor, int32_t subgraph) {
  const Turn turn(*this);
  const TensorInfo& declared = info(tensor, subgraph);
  const Tensor& current = interpreter_.ok() ? runner(subgraph).tensor(tensor) : declared.tensor;
  return TensorDetails(this->subgraph(subgraph), tensor, current.shape);
}

void Session::Resize(int32_t tensor, const std::vector<int64_t>& extents, bool strict,
                     int32_t subgraph) {
  const Turn turn(*this);
  RequireNoViews();
  const TensorInfo& declared = info(tensor, subgraph);
  const Shape shape = ValueOrRaise(PyExc_RuntimeError, Shape::From(extents));
  if (strict) OkOrRaise(PyExc_RuntimeError, CheckStrictResize(declared, shape));
  OkOrRaise(PyExc_RuntimeError, runner(subgraph).Resize(tensor, shape));
}

void Session::Allocate(int32_t subgraph) {
  const Turn turn(*this);
  RequireNoViews();
  RunWithoutGil(runner(subgraph), &Runner::Allocate);
}

void Session::Set(int32_t tensor, nb::handle value, int32_t subgraph) {
  const Turn turn(*this);
  ArrayReader reader;
  const Result<Tensor> given = reader.Read(value, info(tensor, subgraph).tensor.type);
  if (!given.ok()) RaiseAt("set", tensor, subgraph, given.status());
  OkOrRaise(PyExc_ValueError, runner(subgraph).Write(tensor, *given));
}

void Session::Invoke(int32_t subgraph) {
  const Turn turn(*this);
  RequireNoViews();
  RunWithoutGil(runner(subgraph), &Runner::Invoke);
}

nb::object Session::Get(int32_t tensor, int32_t subgraph) {
  const Turn turn(*this);
  return CopyOut(Readable(tensor, subgraph));
}

nb::object Session::View(int32_t tensor) {
  const Turn turn(*this);
  const Tensor& value = Readable(tensor, 0);
  if (BitsOf(value.type) < 8) {
    RaiseAt("view", tensor, 0,
            Invalid("NumPy does not store {} this way; use get_tensor", value.type));
  }
  auto lease = std::make_unique<Lease>(*this, value, info(tensor, 0).is_constant());
  return ViewAsArray(value, nb::cast(lease.release(), nb::rv_policy::take_ownership));
}

nb::list Session::Call(int32_t subgraph, const std::vector<int32_t>& inputs, const nb::list& values,
                       const std::vector<int32_t>& outputs) {
  const Turn turn(*this);
  RequireNoViews();
  Runner& entry = runner(subgraph);
  std::vector<ArrayReader> readers(inputs.size());
  std::vector<Tensor> given(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Result<Tensor> value = readers[i].Read(values[i], info(inputs[i], subgraph).tensor.type);
    if (!value.ok()) RaiseAt("set", inputs[i], subgraph, value.status());
    given[i] = *value;
    OkOrRaise(PyExc_RuntimeError, entry.Resize(inputs[i], value->shape));
  }
  RunWithoutGil(entry, &Runner::Allocate);
  for (size_t i = 0; i < inputs.size(); ++i) {
    OkOrRaise(PyExc_ValueError, entry.Write(inputs[i], given[i]));
  }
  RunWithoutGil(entry, &Runner::Invoke);
  nb::list results;
  for (const int32_t output : outputs) results.append(CopyOut(Readable(output, subgraph)));
  return results;
}

void Session::ResetVariableTensors() {
  const Turn turn(*this);
  interpreter().ResetVariableTensors();
}

void Session::ResetState() {
  const Turn turn(*this);
  interpreter().ResetState();
}

nb::bytes Session::SaveState() {
  const Turn turn(*this);
  const std::vector<std::byte> saved = ValueOrRaise(PyExc_RuntimeError, interpreter().SaveState());
  return nb::bytes(saved.data(), saved.size());
}

void Session::RestoreState(const nb::bytes& saved) {
  const Turn turn(*this);
  RequireNoViews();
  OkOrRaise(PyExc_ValueError,
            interpreter().RestoreState(std::as_bytes(std::span(saved.c_str(), saved.size()))));
}

nb::list Session::ExecutionPlan(int32_t subgraph) {
  const Turn turn(*this);
  return PlanDetails(ValueOrRaise(PyExc_ValueError, interpreter().execution_plan(subgraph)));
}

nb::list Session::DelegateFailures() {
  const Turn turn(*this);
  nb::list failures;
  for (const std::string& failure : interpreter().delegate_failures())
    failures.append(Text(failure));
  return failures;
}

void Session::Cancel() { interpreter().Cancel(); }

}  // namespace darter::python
