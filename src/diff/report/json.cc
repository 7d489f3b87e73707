#include <nlohmann/json.hpp>

#include "darter/diff.h"

namespace darter::diff {
namespace {

using Json = nlohmann::ordered_json;

Json Described(const Difference& difference) {
  Json json;
  json["agrees"] = difference.agrees();
  json["elements"] = difference.elements;
  json["mismatches"] = difference.mismatches;
  json["nans"] = difference.nans;
  json["infinities"] = difference.infinities;
  if (!difference.layout.empty()) json["layout"] = difference.layout;
  json["worst_absolute"] = difference.worst_absolute;
  json["worst_relative"] = difference.worst_relative;
  if (difference.worst_steps) json["worst_steps"] = *difference.worst_steps;
  json["cosine"] = difference.cosine();
  json["snr_db"] = difference.snr_db();
  Json& examples = json["examples"] = Json::array();
  for (const Mismatch& mismatch : difference.examples) {
    Json& example = examples.emplace_back();
    example["run"] = mismatch.run;
    example["index"] = std::vector(mismatch.index.begin(), mismatch.index.end());
    example["expected"] = mismatch.expected;
    example["actual"] = mismatch.actual;
  }
  return json;
}

Json Described(const Layer& layer) {
  Json json;
  json["subgraph"] = layer.subgraph;
  json["node"] = layer.node;
  json["op"] = layer.op;
  json["name"] = layer.name;
  json["added"] = Described(layer.added);
  json["inherited"] = Described(layer.inherited);
  json["total"] = Described(layer.total);
  json["saturated"] = layer.saturated;
  return json;
}

Json Described(const Pass& pass) {
  Json json;
  json["name"] = pass.name;
  json["runs"] = pass.runs;
  json["failed_runs"] = pass.failed_runs;
  Json& outputs = json["outputs"] = Json::array();
  for (const OutputDifference& output : pass.outputs) {
    Json& entry = outputs.emplace_back();
    entry["name"] = output.name;
    entry["type"] = output.type;
    entry.update(Described(output.difference));
  }
  return json;
}

}  // namespace

std::string ToJson(const Report& report) {
  Json json;
  json["model"] = report.model;
  json["reference"] = report.reference;
  json["subject"] = report.subject;
  json["agrees"] = report.agrees();
  json["outputs_agree"] = report.outputs_agree();
  json["only_rounding"] = report.only_rounding;
  json["verdict"] = Verdict(report);
  json["first_divergence"] = nullptr;
  if (const auto& first = report.first_divergence) {
    Json& entry = json["first_divergence"] = Described(first->layer);
    entry["nodes"] = first->nodes;
    entry["run"] = first->run;
  }
  json["notes"] = report.notes;
  json["passes"] = Json::array();
  json["layers"] = Json::array();
  for (const Pass& pass : report.passes) json["passes"].push_back(Described(pass));
  for (const Layer& layer : report.layers) json["layers"].push_back(Described(layer));
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

}  // namespace darter::diff
