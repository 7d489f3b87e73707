#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <vector>

#include "cli/run/results.h"

namespace darter::cli {
namespace {

// "286 Egyptian cat"
std::string ClassOf(const Json& entry) {
  const std::string index = fmt::format("{:>4}", entry["index"].get<int64_t>());
  return entry.contains("label") ? index + " " + entry["label"].get<std::string>() : index;
}

void PrintDetections(const Json& detections) {
  if (detections.empty()) PrintLine("  nothing was detected");
  for (const Json& entry : detections) {
    PrintLine("  {:.2f}  {:<20}  at {::.2f}", entry["score"].get<double>(), ClassOf(entry),
              entry["box"].get<std::vector<double>>());
  }
}

std::string Contents(const Json& output) {
  if (output.contains("top") || output.contains("mask")) return "";
  if (output.contains("values")) {
    const Json& values = output["values"];
    return values[0].is_string() ? fmt::format(" = {}", values.get<std::vector<std::string>>())
                                 : fmt::format(" = {::.7g}", values.get<std::vector<double>>());
  }
  if (!output.contains("max")) return "";
  return fmt::format(", min {:g}, max {:g} at {}", output["min"].get<double>(),
                     output["max"].get<double>(), output["argmax"].get<std::vector<int32_t>>());
}

void PrintOutput(const Json& output, bool alone) {
  if (!alone || !output.contains("top")) {
    PrintLine("  {}: {} {}{}", output["name"].get<std::string>(), output["type"].get<std::string>(),
              output["shape"].get<std::vector<int32_t>>(), Contents(output));
  }
  for (const Json& entry : output.value("top", Json::array())) {
    PrintLine("  {:8.4f}  {}", entry["score"].get<double>(), ClassOf(entry));
  }
  for (const Json& entry : output.value("mask", Json::array())) {
    PrintLine("  {:7.2f}%  {}", 100 * entry["share"].get<double>(), ClassOf(entry));
  }
}

}  // namespace

void PrintOutcome(const Json& result) {
  if (result.contains("detections")) {
    PrintDetections(result["detections"]);
  } else {
    for (const Json& output : result["outputs"]) PrintOutput(output, result["outputs"].size() == 1);
  }
  for (const Json& path : result.value("saved", Json::array())) {
    PrintLine("  saved {}", path.get<std::string>());
  }
}

}  // namespace darter::cli
