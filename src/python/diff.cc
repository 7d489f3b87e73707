#include "python/diff.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <deque>

#include "base/check.h"
#include "darter/diff.h"
#include "darter/model.h"
#include "python/arrays.h"
#include "toolkit/entry_point.h"

namespace darter::python {
namespace {

// A run is a list of arrays in the subgraph's order, or a dict of them by name.
Result<std::vector<Tensor>> ReadRun(nb::handle run, std::span<const Port> ports,
                                    std::deque<ArrayReader>& readers) {
  REQUIRE(nb::len(run) == ports.size(), "{} arrays were given for the inputs {}", nb::len(run),
          PortNames(ports));
  std::vector<Tensor> tensors;
  for (const Port& port : ports) {
    const bool named = nb::isinstance<nb::dict>(run);
    REQUIRE(!named || nb::borrow<nb::dict>(run).contains(Text(port.name)),
            "no array was given for the input '{}'", port.name);
    const nb::object value = named ? nb::object(run[Text(port.name)]) : run[tensors.size()];
    ASSIGN_OR_RETURN(tensors.emplace_back(),
                     readers.emplace_back().Read(value, port.declared->tensor.type));
  }
  return tensors;
}

Result<diff::Report> Compare(const nb::dict& given) {
  diff::Options options;
  const auto take = [&]<typename T>(const char* name, T& field) {
    field = nb::cast<T>(given[name]);
  };
  take("model", options.model);
  take("reference", options.reference);
  take("subject", options.subject);
  take("signature", options.signature);
  take("runs", options.runs);
  take("seed", options.seed);
  take("range", options.range);
  take("atol", options.tolerance.absolute);
  take("rtol", options.tolerance.relative);
  take("steps", options.tolerance.steps);
  take("locate", options.locate);
  take("record", options.record);
  take("reproducer", options.reproducer);
  take("timeout", options.sides.timeout_seconds);
  take("python", options.sides.python);
  take("threads", options.sides.threads);
  take("delegate_options", options.sides.delegate_options);
  for (const nb::handle shape : given["shapes"]) {
    ASSIGN_OR_RETURN(options.shapes.emplace_back(),
                     Shape::From(nb::cast<std::vector<int64_t>>(shape)));
  }
  ASSIGN_OR_RETURN(const Model model, Model::FromFile(options.model));
  ASSIGN_OR_RETURN(const auto entry, toolkit::EntryPoint::Find(model.graph(), options.signature));
  std::deque<ArrayReader> readers;
  for (const nb::handle run : given["inputs"]) {
    ASSIGN_OR_RETURN(options.inputs.emplace_back(), ReadRun(run, entry.inputs, readers));
  }
  const nb::gil_scoped_release unlocked;
  return diff::Compare(options);
}

}  // namespace

void DefineDiff(nb::module_& module) {
  module.def("diff", [](const nb::dict& options) {
    const diff::Report report = ValueOrRaise(PyExc_RuntimeError, Compare(options));
    return nb::make_tuple(Text(diff::ToJson(report)), Text(diff::ToHtml(report)));
  });
}

}  // namespace darter::python
