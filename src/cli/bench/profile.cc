#include "cli/bench/profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <vector>

namespace darter::cli {

Json DescribeStep(const StepProfile& step) {
  return {{"label", step.label},
          {"subgraph", step.subgraph},
          {"nodes", step.nodes},
          {"multiply_adds", step.multiply_adds}};
}

std::string NodesOfStep(const Json& step) {
  auto nodes = step["nodes"].get<std::vector<int32_t>>();
  std::ranges::sort(nodes);
  const int subgraph = step["subgraph"];
  std::string text = subgraph == 0 ? "" : fmt::format("{}:", subgraph);
  for (size_t first = 0, last = 0; first < nodes.size(); first = ++last) {
    while (last + 1 < nodes.size() && nodes[last + 1] <= nodes[last] + 1) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ",", nodes[first]);
    if (nodes[last] > nodes[first]) text += fmt::format("-{}", nodes[last]);
  }
  return text;
}

Json DescribeProfile(std::span<const StepProfile> steps, int64_t runs, const PeakRates& peak) {
  Json rows = Json::array();
  for (const StepProfile& step : steps) {
    if (step.calls == 0) continue;
    Json row = DescribeStep(step);
    row["calls"] = static_cast<double>(step.calls) / runs;
    row["us"] = step.seconds * 1e6 / runs;
    if (step.multiply_adds > 0 && step.seconds > 0) {
      const double rate = static_cast<double>(step.multiply_adds) * step.calls / step.seconds;
      const double limit = step.integer ? peak.int8 : peak.float32;
      row["gmac_per_s"] = rate / 1e9;
      if (limit > 0) row["share_of_peak"] = rate / limit;
    }
    rows.push_back(std::move(row));
  }
  return {{"peak_gmac_per_s", {{"float32", peak.float32 / 1e9}, {"int8", peak.int8 / 1e9}}},
          {"steps", std::move(rows)}};
}

void PrintProfile(const Json& profile) {
  const Json& steps = profile["steps"];
  double total_us = 0;
  for (const Json& step : steps) total_us += step["us"].get<double>();

  constexpr std::string_view kRow = "{:>10} {:>6} {:>8} {:>7}  {:<11} {}";
  PrintLine(kRow, "us", "time", "GMAC/s", "of peak", "nodes", "step");
  for (const Json& step : steps) {
    const auto optional = [&](const char* key, double factor, std::string_view unit) {
      if (!step.contains(key)) return std::string();
      return fmt::format("{:.1f}{}", step[key].get<double>() * factor, unit);
    };
    PrintLine(kRow, optional("us", 1, ""), optional("us", 100 / total_us, "%"),
              optional("gmac_per_s", 1, ""), optional("share_of_peak", 100, "%"), NodesOfStep(step),
              step["label"].get<std::string>());
  }
  PrintLine("{:>10.1f} in {} steps", total_us, steps.size());
  if (const Json& peak = profile["peak_gmac_per_s"]; peak["float32"] > 0) {
    PrintLine("Measured peak: {:.0f} float32 and {:.0f} int8 GMAC/s", peak["float32"].get<double>(),
              peak["int8"].get<double>());
  }
}

std::string ChromeTrace(const Json& profile) {
  Json events = Json::array();
  std::map<int, double> track_end;
  for (const Json& step : profile["steps"]) {
    double& start = track_end[step["subgraph"]];
    events.push_back({{"name", step["label"]},
                      {"ph", "X"},
                      {"pid", 0},
                      {"tid", step["subgraph"]},
                      {"ts", start},
                      {"dur", step["us"]},
                      {"args", step}});
    start += step["us"].get<double>();
  }
  return Serialized({{"traceEvents", std::move(events)}});
}

}  // namespace darter::cli
