#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/check.h"
#include "cli/bench/inputs.h"
#include "cli/bench/profile.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/metadata.h"
#include "cli/session.h"

namespace darter::cli {
namespace {

Json DescribePorts(std::span<const Port> ports, std::span<const PortMetadata> metadata) {
  Json list = Json::array();
  for (size_t i = 0; i < ports.size(); ++i) {
    const Tensor& tensor = ports[i].declared->tensor;
    Json port = {{"name", ports[i].name},
                 {"tensor", ports[i].index},
                 {"type", Name(tensor.type)},
                 {"shape", ports[i].OpenShape().span()}};
    if (!tensor.quantization.empty()) {
      port["scale"] = tensor.quantization.scales;
      port["zero_point"] = tensor.quantization.zero_points;
    }
    const auto& [description, normalization, sample_rate, labels_file] = metadata[i];
    if (!normalization.mean.empty()) {
      port["mean"] = normalization.mean;
      port["std"] = normalization.std;
    }
    if (sample_rate > 0) port["sample_rate"] = sample_rate;
    if (!labels_file.empty()) port["labels"] = labels_file;
    if (!description.empty()) port["description"] = description;
    list.push_back(std::move(port));
  }
  return list;
}

Json DescribeSignatures(const Graph& graph) {
  Json list = Json::array();
  for (const Signature& signature : graph.signatures) {
    Json entry = {{"key", signature.key}, {"inputs", Json::array()}, {"outputs", Json::array()}};
    for (const Signature::Port& port : signature.inputs) entry["inputs"].push_back(port.name);
    for (const Signature::Port& port : signature.outputs) entry["outputs"].push_back(port.name);
    list.push_back(std::move(entry));
  }
  return list;
}

Json DescribeMetadata(const Graph& graph, const ModelMetadata& metadata) {
  Json described = Json::object();
  for (const auto& [key, text] :
       {std::pair("name", metadata.name), std::pair("description", metadata.description),
        std::pair("version", metadata.version), std::pair("author", metadata.author),
        std::pair("license", metadata.license), std::pair("made_by", graph.description)}) {
    if (!text.empty()) described[key] = text;
  }
  for (const Metadata& record : graph.metadata) described["records"].push_back(record.name);
  return described;
}

std::map<std::string, int64_t> CountOperators(const Graph& graph) {
  std::map<std::string, int64_t> counts;
  for (const Subgraph& subgraph : graph.subgraphs) {
    for (const Node& node : subgraph.nodes) {
      const std::string name(node.name());
      ++counts[name.empty() ? fmt::format("builtin {}", static_cast<int32_t>(node.code)) : name];
    }
  }
  return counts;
}

size_t ConstantBytes(const Graph& graph) {
  std::set<const void*> counted;
  size_t bytes = 0;
  for (const Subgraph& subgraph : graph.subgraphs) {
    for (const TensorInfo& info : subgraph.tensors) {
      if (info.is_constant() && counted.insert(info.tensor.data).second) bytes += info.tensor.bytes;
    }
  }
  return bytes;
}

// Steps that follow a data-dependent shape are compiled only when they are reached, so this runs
// the model once.
Result<Json> DescribePlan(const Model& model, const SessionOptions& options) {
  ASSIGN_OR_RETURN(Session session, Session::Open(model, options));
  RETURN_IF_ERROR(session.runner->Allocate());
  RETURN_IF_ERROR(FillInputs(session, {}));
  session.interpreter.SetProfiling(true);
  const Status run = session.runner->Invoke();
  if (run.code() == StatusCode::kUnsupported) return run;
  Json steps = Json::array();
  for (const StepProfile& step : session.interpreter.profile()) steps.push_back(DescribeStep(step));
  ASSIGN_OR_RETURN(const auto plan, session.interpreter.execution_plan(session.entry.subgraph));
  Json partitions = Json::array();
  Json left_out = Json::array();
  for (const PlanStep& step : plan) {
    if (!step.delegate.empty()) {
      partitions.push_back({{"delegate", step.delegate},
                            {"subgraph", session.entry.subgraph},
                            {"nodes", step.nodes}});
    } else if (!options.plugins.empty()) {
      left_out.push_back({{"node", step.nodes[0]}, {"reason", step.reason}});
    }
  }
  Json described = {{"isa", session.interpreter.isa()},
                    {"arena_bytes", session.interpreter.arena_bytes()},
                    {"steps", std::move(steps)},
                    {"partitions", std::move(partitions)},
                    {"not_delegated", std::move(left_out)}};
  // A random divisor or shape can be wrong for a model that is sound.
  if (!run.ok()) described["stopped_by"] = run.message();
  return described;
}

// Text as it is, and a list of one as that one.
std::string Plain(const Json& value) {
  if (value.is_string()) return value;
  if (value.is_number_float()) return fmt::format("{:g}", value.get<double>());
  if (!value.is_array()) return value.dump();
  std::vector<std::string> items;
  for (const Json& item : value) items.push_back(Plain(item));
  return fmt::format("{}", fmt::join(items, ", "));
}

void PrintPorts(std::string_view title, const Json& ports) {
  PrintLine("{}", title);
  for (const Json& port : ports) {
    std::string details;
    for (const char* key : {"scale", "zero_point", "mean", "std", "sample_rate", "labels"}) {
      if (port.contains(key)) details += fmt::format("  {} {}", key, Plain(port[key]));
    }
    PrintLine("  {}: {} [{}]{}", Plain(port["name"]), Plain(port["type"]), Plain(port["shape"]),
              details);
  }
}

void PrintReport(const Json& report) {
  PrintPorts("Inputs", report["inputs"]);
  PrintPorts("Outputs", report["outputs"]);
  if (!report["signatures"].empty()) PrintLine("Signatures");
  for (const Json& signature : report["signatures"]) {
    PrintLine("  {}({}) -> {}", Plain(signature["key"]), Plain(signature["inputs"]),
              Plain(signature["outputs"]));
  }
  if (!report["metadata"].empty()) PrintLine("Metadata");
  for (const auto& item : report["metadata"].items()) {
    PrintLine("  {}: {}", item.key(), Plain(item.value()));
  }
  PrintLine("Operators");
  for (const auto& item : report["operators"].items()) {
    PrintLine("  {:>5} {}", Plain(item.value()), item.key());
  }
  PrintLine("Memory");
  PrintLine("  {:>11} bytes of constants", Plain(report["constant_bytes"]));
  if (report.contains("cannot_run")) {
    PrintLine("Cannot run");
    PrintLine("  {}", Plain(report["cannot_run"]));
    return;
  }
  const Json& plan = report["plan"];
  PrintLine("  {:>11} bytes of arena", Plain(plan["arena_bytes"]));
  PrintLine("Plan for {}: {} steps", Plain(plan["isa"]), plan["steps"].size());
  for (const Json& step : plan["steps"]) {
    PrintLine("  {:<11} {}", NodesOfStep(step), Plain(step["label"]));
  }
  if (plan.contains("stopped_by")) {
    PrintLine("  It may go on, but random inputs stopped the run: {}", Plain(plan["stopped_by"]));
  }
  if (!plan["partitions"].empty()) PrintLine("Partitions");
  for (const Json& partition : plan["partitions"]) {
    PrintLine("  {:<11} {}", NodesOfStep(partition), Plain(partition["delegate"]));
  }
  if (!plan["not_delegated"].empty()) PrintLine("Not delegated");
  for (const Json& node : plan["not_delegated"]) {
    PrintLine("  {:<11} {}", Plain(node["node"]), Plain(node["reason"]));
  }
}

}  // namespace

Status Inspect(const InspectOptions& options) {
  ASSIGN_OR_RETURN(const Model model, Model::FromFile(options.session.model));
  const Graph& graph = model.graph();
  ASSIGN_OR_RETURN(const EntryPoint entry, EntryPoint::Find(graph, options.session.signature));
  ASSIGN_OR_RETURN(const ModelMetadata metadata, ReadMetadata(graph, entry.subgraph));
  Json report = {{"model", options.session.model},
                 {"inputs", DescribePorts(entry.inputs, metadata.inputs)},
                 {"outputs", DescribePorts(entry.outputs, metadata.outputs)},
                 {"signatures", DescribeSignatures(graph)},
                 {"metadata", DescribeMetadata(graph, metadata)},
                 {"operators", CountOperators(graph)},
                 {"constant_bytes", ConstantBytes(graph)}};
  if (const Result<Json> plan = DescribePlan(model, options.session); plan.ok()) {
    report["plan"] = *plan;
  } else if (plan.status().code() == StatusCode::kIo) {
    return plan.status();
  } else {
    report["cannot_run"] = plan.status().message();
  }
  options.json ? PrintJson(report) : PrintReport(report);
  return {};
}

}  // namespace darter::cli
