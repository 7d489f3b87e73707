#include "diff/report/wording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace darter::diff {

bool Report::outputs_agree() const {
  return std::ranges::all_of(passes, [](const Pass& pass) { return pass.failed_runs == 0; });
}

std::string Named(const Layer& layer) {
  constexpr size_t kLongest = 60;
  // Converters join the names of all that they fused.
  const std::string_view name = std::string_view(layer.name).substr(0, layer.name.find(';'));
  return fmt::format("node {}{} ({} '{:.{}}')", layer.node,
                     layer.subgraph != 0 ? fmt::format(" of subgraph {}", layer.subgraph) : "",
                     layer.op, name, kLongest);
}

std::string Noise(const Difference& difference) {
  if (difference.error_squared > 0) return fmt::format("{:.1f} dB", difference.snr_db());
  return difference.agrees() ? "exact" : "not measurable";
}

std::string Summary(const Difference& difference) {
  if (!difference.layout.empty()) return "shapes or types differ: " + difference.layout;
  if (difference.agrees() && difference.worst_absolute == 0) {
    return fmt::format("all {} are equal", difference.elements);
  }
  std::string text = fmt::format("{} of {} differ", difference.mismatches, difference.elements);
  if (difference.nans > 0) text += fmt::format(", {} by NaN", difference.nans);
  if (difference.infinities > 0) text += fmt::format(", {} by infinity", difference.infinities);
  if (difference.worst_absolute == 0) return text;
  text += fmt::format("; worst {:.3g}", difference.worst_absolute);
  if (const auto steps = difference.worst_steps) {
    text += fmt::format(" ({:g} step{})", *steps, *steps == 1 ? "" : "s");
  }
  return text + fmt::format(", relative {:.3g}; cosine {:.6f}, SNR {}", difference.worst_relative,
                            difference.cosine(), Noise(difference));
}

std::string Summary(const Mismatch& mismatch) {
  return fmt::format("{}: expected {}, got {}", mismatch.index.span(), mismatch.expected,
                     mismatch.actual);
}

std::string Verdict(const Report& report) {
  if (report.agrees()) {
    return fmt::format(
        "{} agrees with {}{}.", report.subject, report.reference,
        report.only_rounding ? " but for float rounding, which the model amplifies" : "");
  }
  std::string text =
      fmt::format("{} disagrees with {}{}.", report.subject, report.reference,
                  report.outputs_agree() ? " inside the model, though the outputs agree" : "");
  if (!report.first_divergence) return text;
  const Divergence& first = *report.first_divergence;
  text += " The first to be wrong on right inputs is " + Named(first.layer);
  if (first.nodes.size() > 1) text += fmt::format(", when nodes {} run together", first.nodes);
  if (first.run > 0) text += fmt::format(", in run {} of an interpreter", first.run + 1);
  return text + ".";
}

std::vector<const Layer*> Noisiest(const Report& report, size_t most) {
  std::vector<const Layer*> layers;
  for (const Layer& layer : report.layers) {
    if (!layer.added.agrees() || layer.saturated > 0) layers.push_back(&layer);
  }
  std::ranges::stable_sort(layers, {}, [](const Layer* layer) {
    const Difference& added = layer->added;
    const bool measurable = added.nans + added.infinities == 0 && added.error_squared > 0 &&
                            !std::isnan(added.snr_db());
    return measurable ? added.snr_db() : -std::numeric_limits<double>::infinity();
  });
  layers.resize(std::min(layers.size(), most));
  return layers;
}

std::string Escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("<>&\"'").find(c) != std::string_view::npos) {
      escaped += fmt::format("&#{};", int{c});
    } else {
      escaped += static_cast<unsigned char>(c) < ' ' && c != '\n' ? '?' : c;
    }
  }
  return escaped;
}

}  // namespace darter::diff
