#include "cli/bench/inputs.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <random>
#include <vector>

#include "base/check.h"
#include "toolkit/array.h"
#include "toolkit/file.h"
#include "toolkit/text.h"

namespace darter::cli {
namespace {

struct Range {
  double low = 0;
  double high = 0;
};

struct Source {
  std::optional<Range> range{};
  std::string file{};
};

// Wide integers are mostly indices, for which only zero is always valid.
Range DefaultRange(const Tensor& tensor) {
  if (IsFloat(tensor.type)) return {-0.5, 0.5};
  if (tensor.type == DType::kBool) return {0, 1};
  if (tensor.type == DType::kUInt8) return {0, 254};
  if (tensor.type == DType::kInt8 || tensor.type == DType::kInt16) return {-127, 127};
  return {0, 0};
}

Result<std::vector<Source>> SourcesOf(const EntryPoint& entry, const BenchInputs& inputs) {
  std::vector<Source> sources(entry.inputs.size());
  for (const std::string& text : inputs.ranges) {
    const auto fields = Split(text, ',');
    REQUIRE(fields.size() == 3, "the value range '{}' is not NAME,LOW,HIGH", text);
    const auto low = ParseInteger<int32_t>(fields[1]);
    const auto high = ParseInteger<int32_t>(fields[2]);
    REQUIRE(low && high && *low <= *high, "the value range '{}' needs rising whole numbers", text);
    ASSIGN_OR_RETURN(const size_t position, entry.InputNamed(fields[0]));
    sources[position].range = Range{static_cast<double>(*low), static_cast<double>(*high)};
  }
  for (const std::string& text : inputs.files) {
    // A name may hold colons too, and benchmark_model has those doubled.
    const size_t colon = text.rfind(':');
    REQUIRE(colon != std::string::npos, "the value file '{}' is not NAME:FILE", text);
    std::string name = text.substr(0, colon);
    name.erase(
        std::ranges::unique(name, [](char a, char b) { return a == ':' && b == ':'; }).begin(),
        name.end());
    ASSIGN_OR_RETURN(const size_t position, entry.InputNamed(name));
    sources[position].file = text.substr(colon + 1);
  }
  return sources;
}

Result<Array> ValuesFor(const Tensor& input, const Source& source, std::mt19937& random) {
  if (!source.file.empty()) {
    ASSIGN_OR_RETURN(std::string bytes, ReadFile(source.file));
    return About(source.file, FromRawBytes(std::move(bytes), input.type, input.shape));
  }
  if (input.type == DType::kString) {
    return FromStrings([](int64_t /*offset*/) { return "a few words of text"; }, input.shape);
  }
  if (!IsNumeric(input.type))
    return Array{input.type, input.shape, {}, std::string(input.bytes, 0)};
  const Range range = source.range.value_or(DefaultRange(input));
  std::uniform_real_distribution<double> uniform(range.low, range.high);
  const auto draw = [&](int64_t /*first*/, std::span<double> values) {
    for (double& value : values) value = uniform(random);
  };
  return FromRealValues(draw, input.type, input.shape);
}

}  // namespace

Status ResizeInputs(Session& session, const BenchInputs& inputs) {
  const size_t count = inputs.names.empty() ? session.entry.inputs.size() : inputs.names.size();
  REQUIRE(inputs.shapes.empty() || inputs.shapes.size() == count,
          "{} shapes were given for {} inputs", inputs.shapes.size(), count);
  for (size_t i = 0; i < inputs.shapes.size(); ++i) {
    ASSIGN_OR_RETURN(const size_t position,
                     inputs.names.empty() ? i : session.entry.InputNamed(inputs.names[i]));
    ASSIGN_OR_RETURN(const Shape shape, ParseShape(inputs.shapes[i]));
    RETURN_IF_ERROR(session.runner->Resize(session.entry.inputs[position].index, shape));
  }
  return {};
}

Status FillInputs(Session& session, const BenchInputs& inputs) {
  ASSIGN_OR_RETURN(const std::vector<Source> sources, SourcesOf(session.entry, inputs));
  std::mt19937 random;
  for (size_t i = 0; i < sources.size(); ++i) {
    const int32_t index = session.entry.inputs[i].index;
    ASSIGN_OR_RETURN(const Array values,
                     ValuesFor(session.runner->tensor(index), sources[i], random));
    RETURN_IF_ERROR(session.runner->Write(index, values.tensor()));
  }
  return {};
}

}  // namespace darter::cli
