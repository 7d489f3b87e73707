#include "delegates/eager/refusals.h"

#include <algorithm>
#include <span>
#include <string_view>

#include "base/check.h"

namespace darter::delegates {
namespace {

// Both lists are of parts of names.
constexpr std::string_view kReachOutside[] = {
    "Abort",    "Checkpoint",     "Collective", "DTensor", "Dataset", "Debug", "File",
    "Iterator", "ImmutableConst", "LoadAnd",    "Nccl",    "Print",   "Proto", "PyFunc",
    "Reader",   "Recv",           "Restore",    "Rpc",     "Save",    "Send",  "TPU",
    "Unigram",  "VocabRemapping", "Writer",     "Xla"};

constexpr std::string_view kHarmlessState[] = {"Assert",          "CandidateSampler",
                                               "CheckNumerics",   "DistortedBoundingBox",
                                               "Empty",           "HashTable",
                                               "InitializeTable", "LookupTable",
                                               "Multinomial",     "Random",
                                               "Resource",        "Rng",
                                               "Sentencepiece",   "Stack",
                                               "Stateful",        "TensorArray",
                                               "Timestamp",       "TruncatedNormal",
                                               "VarHandle",       "VarIsInitialized",
                                               "Variable",        "Wordpiece"};

bool HasPart(std::string_view name, std::span<const std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

Status Refusal(const flex::NodeDef& def) {
  return Unsupported(
      "{} may touch files, the network or Python, which needs allow_io (--allow-tensorflow-io)",
      def.op);
}

}  // namespace

Status CheckStaysInMemory(const flex::NodeDef& def) {
  const bool is_internal = def.op.starts_with('_');
  // Other packages put their names before a '>'. Those of tensorflow-io read files without state.
  const bool is_foreign =
      def.op.find('>') != std::string_view::npos && !def.op.starts_with("TFText>");
  return is_internal || is_foreign || HasPart(def.op, kReachOutside) || def.CallsFunction()
             ? Refusal(def)
             : Status();
}

Status CheckStateIsHarmless(const flex::NodeDef& def) {
  return HasPart(def.op, kHarmlessState) ? Status() : Refusal(def);
}

}  // namespace darter::delegates
