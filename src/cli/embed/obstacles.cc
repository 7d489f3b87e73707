#include "cli/embed/obstacles.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace darter::cli {

void Obstacles::OnFault(const micro::Frame& frame, const micro::NodeRecord& node,
                        const Status& fault) {
  const bool is_first = !std::exchange(heard_, true);
  if (missing_.contains(std::string(frame.OperatorOf(node).name()))) return;
  const bool lacks_input = std::ranges::any_of(frame.InputsOf(node), [&](int32_t index) {
    return index >= 0 && frame.tensors()[index].data.space() == micro::Space::kNone;
  });
  if (!is_first && lacks_input && fault.code() == StatusCode::kInvalid) return;
  // A node that calls a subgraph repeats its first fault.
  const auto repeats = [&](const std::string& known) {
    return known.starts_with("subgraph") && fault.message().ends_with(known);
  };
  if (std::ranges::any_of(nodes_, repeats)) return;
  const auto subgraph = &frame.subgraph() - frame.At(frame.header().subgraphs).data();
  nodes_.push_back(subgraph == 0 ? std::string(fault.message())
                                 : fmt::format("subgraph {}, {}", subgraph, fault.message()));
}

Status Obstacles::Explain(const Status& outcome) const {
  if (missing_.empty() && nodes_.empty()) return outcome;
  std::vector<std::string> causes = nodes_;
  if (!missing_.empty()) {
    causes.insert(causes.begin(),
                  fmt::format("microcontrollers lack {}", fmt::join(missing_, ", ")));
  }
  return {StatusCode::kUnsupported, fmt::to_string(fmt::join(causes, "; "))};
}

}  // namespace darter::cli
