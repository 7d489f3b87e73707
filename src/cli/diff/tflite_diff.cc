#include "cli/diff/tflite_diff.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <set>

#include "base/check.h"
#include "toolkit/array.h"
#include "toolkit/file.h"
#include "toolkit/text.h"

namespace darter::cli {
namespace {

std::string_view TypeWord(DType type) { return type == DType::kFloat32 ? "float" : Name(type); }

// The value of `flag`, split into one piece for each of `count` ports. `own` is what fits the
// model.
Result<std::vector<std::string_view>> Pieces(std::string_view flag,
                                             const std::optional<std::string>& value,
                                             char separator, const std::vector<std::string>& own) {
  const std::string fitting = fmt::to_string(fmt::join(own, std::string(1, separator)));
  REQUIRE(value.has_value(), "{} is missing; the model has {}={}", flag, flag, fitting);
  std::vector<std::string_view> pieces = Split(*value, separator);
  // The shape of a scalar is empty.
  if (separator == ':' && pieces.size() + 1 == own.size() && own.back().empty())
    pieces.emplace_back();
  REQUIRE(pieces.size() == own.size() ||
              (flag == "--output_layer" && !pieces.empty() && pieces.size() < own.size()),
          "{} has {} values; the model has {}={}", flag, pieces.size(), flag, fitting);
  return pieces;
}

// TensorFlow's names need not be the converted model's. They go by position unless all of them are.
Result<std::vector<size_t>> Positions(std::string_view flag,
                                      std::span<const std::string_view> names,
                                      std::span<const Port> ports) {
  std::vector<size_t> positions;
  Status unknown;
  for (const std::string_view name : names) {
    Result<size_t> position = PortNamed(ports, name, "such tensor as");
    if (!position.ok() && name.ends_with(":0")) {
      position = PortNamed(ports, name.substr(0, name.size() - 2), "such tensor as");
    }
    if (!position.ok()) unknown = About(flag, position.status());
    positions.push_back(position.ok() ? *position : 0);
  }
  if (!unknown.ok() && names.size() != ports.size()) return unknown;
  for (size_t i = 0; i < positions.size() && !unknown.ok(); ++i) positions[i] = i;
  REQUIRE(std::set(positions.begin(), positions.end()).size() == names.size(), "{} repeats a name",
          flag);
  return positions;
}

Status ApplyInputs(const TfliteDiffOptions& flags, std::span<const Port> ports,
                   diff::Options& options) {
  std::vector<std::string> own_names;
  std::vector<std::string> own_types;
  std::vector<std::string> own_shapes;
  for (const Port& port : ports) {
    own_names.emplace_back(port.declared->name);
    own_types.emplace_back(TypeWord(port.declared->tensor.type));
    own_shapes.push_back(fmt::to_string(fmt::join(port.declared->tensor.shape, ",")));
  }
  ASSIGN_OR_RETURN(const auto names, Pieces("--input_layer", flags.input_names, ',', own_names));
  ASSIGN_OR_RETURN(const auto types,
                   Pieces("--input_layer_type", flags.input_types, ',', own_types));
  ASSIGN_OR_RETURN(const auto shapes,
                   Pieces("--input_layer_shape", flags.input_shapes, ':', own_shapes));
  ASSIGN_OR_RETURN(const auto positions, Positions("--input_layer", names, ports));
  options.tensorflow_inputs.resize(ports.size());
  options.shapes.resize(ports.size());
  for (size_t i = 0; i < ports.size(); ++i) {
    const Port& port = ports[positions[i]];
    const Tensor& declared = port.declared->tensor;
    REQUIRE(types[i] == TypeWord(declared.type) || types[i] == Name(declared.type) ||
                (types[i] == "int" && declared.type == DType::kInt32) ||
                (types[i] == "float" && !declared.quantization.empty()),
            "--input_layer_type: '{}' is {} in the model, not '{}'", names[i],
            TypeWord(declared.type), types[i]);
    ASSIGN_OR_RETURN(const Shape shape, About("--input_layer_shape", ParseShape(shapes[i])));
    REQUIRE(shape.rank() == declared.rank() || declared.rank() == 0,
            "--input_layer_shape: '{}' is {} in the model, not {}", names[i], port.OpenShape(),
            shape);
    options.shapes[positions[i]] = shape;
    options.tensorflow_inputs[positions[i]] = names[i];
  }
  return {};
}

Status ApplyOutputs(const TfliteDiffOptions& flags, std::span<const Port> ports,
                    diff::Options& options) {
  std::vector<std::string> own_names;
  for (const Port& port : ports) own_names.emplace_back(port.declared->name);
  ASSIGN_OR_RETURN(const auto names, Pieces("--output_layer", flags.output_names, ',', own_names));
  ASSIGN_OR_RETURN(const auto positions, Positions("--output_layer", names, ports));
  options.tensorflow_outputs.resize(ports.size());
  for (size_t i = 0; i < names.size(); ++i) options.tensorflow_outputs[positions[i]] = names[i];
  return {};
}

Result<std::string> SideOf(const std::string& delegate) {
  std::string word = delegate;
  for (char& c : word) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  if (word.empty()) return std::string("cpu");
  if (word == "EAGER" || word == "FLEX") return std::string("eager");
  REQUIRE(std::filesystem::is_regular_file(delegate),
          "--delegate is '{}', but must be empty, EAGER, FLEX or the path of a plugin", delegate);
  return std::filesystem::path(delegate).has_parent_path() ? delegate : "./" + delegate;
}

}  // namespace

Status ApplyTfliteDiff(const TfliteDiffOptions& flags, const EntryPoint& entry,
                       diff::Options& options) {
  options.reference =
      flags.reference_model.empty() ? flags.tensorflow_model : flags.reference_model;
  REQUIRE(!options.reference.empty(),
          "--tensorflow_model is missing; it names a GraphDef or a SavedModel");
  options.tolerance.rule = diff::Tolerance::Rule::kTestSpec;
  ASSIGN_OR_RETURN(options.subject, SideOf(flags.delegate));
  RETURN_IF_ERROR(ApplyInputs(flags, entry.inputs, options));
  return ApplyOutputs(flags, entry.outputs, options);
}

void PrintErrorCounts(const diff::Report& report) {
  std::fflush(stdout);
  fmt::println(stderr, "Num errors in single-inference pass: {}",
               report.passes.front().failed_runs);
  fmt::println(stderr, "Num errors in multi-inference pass : {}", report.passes.back().failed_runs);
}

}  // namespace darter::cli
