// darter._native, whose types and documentation are in python/darter/_native.pyi.

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <string>
#include <utility>

#include "base/check.h"
#include "ops/table.h"
#include "python/arrays.h"
#include "python/capabilities.h"
#include "python/delegates.h"
#include "python/details.h"
#include "python/diff.h"
#include "python/registerers.h"
#include "python/session.h"

namespace darter::python {
namespace {

using nb::literals::operator""_a;

LoadedModel ModelFromFile(const nb::bytes& path) {
  return {.content = {},
          .model = ValueOrRaise(PyExc_ValueError, Model::FromFile({path.c_str(), path.size()}))};
}

LoadedModel ModelFromBytes(const nb::bytes& content) {
  const auto bytes = std::as_bytes(std::span(content.c_str(), content.size()));
  return {.content = content, .model = ValueOrRaise(PyExc_ValueError, Model::FromBytes(bytes))};
}

nb::bytes Serialize(const LoadedModel& loaded) {
  const std::vector<std::byte> file =
      ValueOrRaise(PyExc_ValueError, WriteTflite(loaded.model.graph()));
  return nb::bytes(file.data(), file.size());
}

// Whether a run can depend on those before it.
bool HasState(const LoadedModel& loaded) {
  const auto has_side_effects = [](const Node& node) {
    const Operator* const op = ops::FindOperator(node.code, node.custom_name);
    return op != nullptr && op->traits.contains(OpTrait::kSideEffects);
  };
  return std::ranges::any_of(loaded.model.graph().subgraphs, [&](const Subgraph& subgraph) {
    const auto is_state = [](const TensorInfo& info) {
      return info.is_variable || info.tensor.type == DType::kResource;
    };
    return std::ranges::any_of(subgraph.tensors, is_state) ||
           std::ranges::any_of(subgraph.nodes, has_side_effects);
  });
}

void Construct(Session* session, const LoadedModel& model, bool reference, int threads,
               std::vector<int32_t> keep_tensors, bool keep_all_tensors,
               const DelegationOptions& delegation, const std::vector<std::string>& registerers) {
  new (session) Session(model,
                        {.backend = reference ? Backend::kReference : Backend::kCpu,
                         .threads = threads,
                         .keep_tensors = std::move(keep_tensors),
                         .keep_all_tensors = keep_all_tensors,
                         .delegation = delegation},
                        registerers);
}

int32_t SubgraphOf(const Session& session, const nb::str& key) {
  for (const Signature& signature : session.graph().signatures) {
    if (Text(signature.key).equal(key)) return signature.subgraph;
  }
  Raise(PyExc_ValueError, Invalid("the model has no signature '{}'", key.c_str()));
}

nb::dict DescribeNode(const Session& session, int32_t index) {
  const Subgraph& main = session.subgraph(0);
  if (index < 0 || index >= std::ssize(main.nodes)) {
    Raise(PyExc_ValueError,
          Invalid("node {} is not one of the subgraph's {}", index, main.nodes.size()));
  }
  return NodeDetails(main, index);
}

void Define(nb::module_& module) {
  ImportNumPy();
  // Daemon threads and module-level objects rightly outlive the interpreter's clean-up.
  nb::set_leak_warnings(false);
  module.attr("__version__") = DARTER_VERSION;
  module.def("available_isas", &IsaNames);
  module.def("supported_operators", &OperatorTable);
  module.def("is_registerer", &IsRegisterer);
  DefineDelegates(module);
  DefineDiff(module);

  nb::class_<LoadedModel>(module, "Model")
      .def_static("from_file", &ModelFromFile)
      .def_static("from_bytes", &ModelFromBytes)
      .def("serialize", &Serialize)
      .def("has_state", &HasState);

  const PyType_Slot lease_slots[] = {
      {Py_bf_getbuffer, reinterpret_cast<void*>(&Session::Lease::GetBuffer)},
      {0, nullptr},
  };
  const nb::class_<Session::Lease> lease(module, "Lease", nb::type_slots(lease_slots));

  nb::class_<Session>(module, "Session")
      .def("__init__", &Construct)
      .def("allocate_tensors", [](Session& self) { self.Allocate(0); })
      .def("set_tensor", &Session::Set, "tensor_index"_a, "value"_a.none(), "subgraph_index"_a = 0)
      .def("invoke", [](Session& self) { self.Invoke(0); })
      .def("get_tensor", &Session::Get, "tensor_index"_a, "subgraph_index"_a = 0)
      .def("reset_all_variables", &Session::ResetVariableTensors)
      .def("reset_state", &Session::ResetState)
      .def("save_state", &Session::SaveState)
      .def("restore_state", &Session::RestoreState, "saved"_a)
      .def("cancel", &Session::Cancel)
      .def("execution_plan", &Session::ExecutionPlan, "subgraph_index"_a = 0)
      .def("delegate_failures", &Session::DelegateFailures)
      .def("num_subgraphs", [](const Session& self) { return self.graph().subgraphs.size(); })
      .def("_require_supported", &Session::RequireSupported)
      .def("_resize", &Session::Resize)
      .def("_view", &Session::View)
      .def("_call", &Session::Call)
      .def("_get_tensor_details", &Session::Describe, "tensor_index"_a, "subgraph_index"_a = 0)
      .def("_get_op_details", &DescribeNode, "op_index"_a)
      .def("_get_full_signature_list",
           [](const Session& self) { return SignatureDetails(self.graph()); })
      .def("_signature_subgraph", &SubgraphOf)
      .def("_inputs", [](const Session& self, int32_t at) { return self.subgraph(at).inputs; })
      .def("_outputs", [](const Session& self, int32_t at) { return self.subgraph(at).outputs; })
      .def("_num_tensors",
           [](const Session& self, int32_t at) { return self.subgraph(at).tensors.size(); })
      .def("_num_nodes", [](const Session& self) { return self.subgraph(0).nodes.size(); });
}

}  // namespace
}  // namespace darter::python

NB_MODULE(_native, module) { darter::python::Define(module); }
