#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/check.h"
#include "base/out_of_memory.h"
#include "diff/spec/numbers.h"
#include "diff/spec/spec.h"
#include "diff/spec/syntax.h"
#include "stage/buffer.h"
#include "toolkit/file.h"
#include "toolkit/text.h"

namespace darter::diff {
namespace {

const Field* Find(std::span<const Field> fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found == fields.end() ? nullptr : &*found;
}

Status At(const Field& field, const Status& status) {
  return status.ok() || status.message().starts_with("line ")
             ? status
             : About(fmt::format("line {}", field.line), status);
}

// Calls `use` with the port and the value of each of the block's fields of one name. A field is
// `name { key: PORT value: TEXT }`, or `name: TEXT` for the next port in order.
template <typename Use>
Status ForEachPort(const Field& block, std::string_view name, std::span<const Port> ports,
                   Use use) {
  const std::string_view role = name == "input" ? name : "output";
  size_t next = 0;
  const auto visit = [&](const Field& field) -> Status {
    if (!field.is_block) {
      REQUIRE(next < ports.size(), "the model has only {} {}s", ports.size(), role);
      return use(next++, field.value);
    }
    const Field* const key = Find(field.fields, "key");
    const Field* const value = Find(field.fields, "value");
    REQUIRE(key != nullptr && value != nullptr, "'{}' needs a key and a value", name);
    ASSIGN_OR_RETURN(const size_t position, PortNamed(ports, key->value, role));
    return use(position, value->value);
  };
  for (const Field& field : block.fields) {
    if (field.name == name) RETURN_IF_ERROR(At(field, visit(field)));
  }
  return {};
}

Result<Array> Zeros(const Port& port, const Shape& shape) {
  const Tensor& like = port.declared->tensor;
  ASSIGN_OR_RETURN(const size_t bytes, ByteSize(like.type, shape));
  const bool is_text = like.type == DType::kString;
  RETURN_IF_ERROR(CheckAllocation(is_text ? shape.elements() * sizeof(int32_t) : bytes));
  if (is_text) return FromStrings([](int64_t /*offset*/) { return ""; }, shape);
  return Array{like.type, shape, like.quantization, std::string(bytes, '\0')};
}

// Follows the fields after one `load_model`. An input keeps its value until it is given another.
class ScriptReader {
 public:
  explicit ScriptReader(Script& script) : script_(script), entry_(script.target.entry) {
    for (const Port& port : entry_.inputs) shapes_.push_back(port.declared->tensor.shape);
    inputs_.resize(shapes_.size());
  }

  Status Read(const Field& field) {
    const bool takes_block =
        field.name == "reshape" || field.name == "invoke" || field.name == "tolerance";
    REQUIRE(field.is_block || !takes_block, "'{}' must be a block", field.name);
    if (field.name == "reshape") return Reshape(field);
    if (field.name == "invoke") return Invoke(field);
    if (field.name == "tolerance") return SetTolerance(field);
    if (field.name != "init_state") return {};
    for (const std::string_view name : Split(field.value, ',')) {
      ASSIGN_OR_RETURN(const size_t position, entry_.InputNamed(Trimmed(name)));
      inputs_[position].reset();
    }
    return {};
  }

 private:
  Status SetTolerance(const Field& block) {
    Tolerance& tolerance = script_.tolerance;
    tolerance = {};
    for (const Field& field : block.fields) {
      if (field.name == "rule" && field.value == "driver") {
        tolerance.rule = Tolerance::Rule::kTestSpec;
        continue;
      }
      REQUIRE(field.name == "absolute" || field.name == "relative" || field.name == "steps",
              "a tolerance has absolute, relative and steps, not '{}'", field.name);
      ASSIGN_OR_RETURN(const double limit, ParseReal(field.value));
      REQUIRE(limit >= 0, "the tolerance {} is not zero or more", limit);
      (field.name == "steps"      ? tolerance.steps
       : field.name == "absolute" ? tolerance.absolute
                                  : tolerance.relative) = limit;
    }
    return {};
  }

  Status Reshape(const Field& block) {
    fresh_ = true;
    return ForEachPort(block, "input", entry_.inputs,
                       [&](size_t at, std::string_view text) -> Status {
                         ASSIGN_OR_RETURN(shapes_[at], ParseShape(text));
                         inputs_[at].reset();
                         return {};
                       });
  }

  Status SetInput(size_t at, std::string_view text) {
    const Port& port = entry_.inputs[at];
    ASSIGN_OR_RETURN(Array array, ParseValues(text, port.declared->tensor.type));
    REQUIRE(array.shape[0] == shapes_[at].elements(), "input '{}' is {}, but {} values are given",
            port.name, Describe(array.type, shapes_[at]), array.shape[0]);
    inputs_[at] = {array.type, shapes_[at], port.declared->tensor.quantization,
                   std::move(array.bytes)};
    return {};
  }

  Status Expect(Expectation& expected, const Tensor& output, std::string_view text) {
    const bool real = IsRecordedAsReal(output);
    ASSIGN_OR_RETURN(expected.values, ParseValues(text, real ? DType::kFloat64 : output.type));
    if (!real && !output.quantization.per_channel())
      expected.values->quantization = output.quantization;
    const int64_t count = expected.values->shape[0];
    REQUIRE(!expected.shape || expected.shape->elements() == count,
            "{} values are given for the shape {}", count, *expected.shape);
    return {};
  }

  Status Invoke(const Field& block) {
    const Field* const id = Find(block.fields, "id");
    SpecRun run{.id = std::string(id != nullptr ? id->value : ""),
                .line = block.line,
                .fresh = std::exchange(fresh_, false),
                .outputs = std::vector<Expectation>(entry_.outputs.size())};
    RETURN_IF_ERROR(
        ForEachPort(block, "input", entry_.inputs,
                    [&](size_t at, std::string_view text) { return SetInput(at, text); }));
    RETURN_IF_ERROR(ForEachPort(block, "output_shape", entry_.outputs,
                                [&](size_t at, std::string_view text) -> Status {
                                  ASSIGN_OR_RETURN(run.outputs[at].shape, ParseShape(text));
                                  return {};
                                }));
    RETURN_IF_ERROR(
        ForEachPort(block, "output", entry_.outputs, [&](size_t at, std::string_view text) {
          return Expect(run.outputs[at], entry_.outputs[at].declared->tensor, text);
        }));
    for (size_t i = 0; i < inputs_.size(); ++i) {
      ASSIGN_OR_RETURN(run.inputs.emplace_back(),
                       inputs_[i] ? *inputs_[i] : Zeros(entry_.inputs[i], shapes_[i]));
    }
    script_.runs.push_back(std::move(run));
    return {};
  }

  Script& script_;
  const EntryPoint& entry_;
  std::vector<Shape> shapes_;
  std::vector<std::optional<Array>> inputs_;
  bool fresh_ = true;
};

// LiteRT's driver runs `serving_default`, which need not be the main subgraph.
Result<Target> OpenTarget(const std::string& model, std::string_view signature) {
  constexpr std::string_view kDefault = "serving_default";
  ASSIGN_OR_RETURN(Target target, Target::Open(model, signature));
  const bool elsewhere = std::ranges::any_of(
      target.model.graph().signatures,
      [&](const Signature& one) { return one.key == kDefault && one.subgraph != 0; });
  return signature.empty() && elsewhere ? Target::Open(model, kDefault) : std::move(target);
}

Result<Script> ReadScript(std::span<const Field> fields, const std::filesystem::path& folder,
                          const std::string& model, std::string_view signature) {
  const bool loads = fields[0].name == "load_model";
  REQUIRE(loads || !model.empty(), "no model is loaded before '{}'", fields[0].name);
  if (const Field* named = Find(fields, "signature"); named != nullptr && signature.empty()) {
    signature = named->value;
  }
  ASSIGN_OR_RETURN(
      Target target,
      OpenTarget(model.empty() ? (folder / fields[0].value).string() : model, signature));
  Script script{std::move(target), {.rule = Tolerance::Rule::kTestSpec}};
  ScriptReader reader(script);
  for (const Field& field : fields) RETURN_IF_ERROR(At(field, reader.Read(field)));
  return script;
}

Result<std::vector<Script>> ReadScripts(std::string_view text, const std::filesystem::path& folder,
                                        const std::string& model, const std::string& signature) {
  ASSIGN_OR_RETURN(const std::vector<Field> fields, ParseFields(text));
  std::vector<Script> scripts;
  bool expects = false;
  for (auto first = fields.begin(), last = first; first != fields.end(); first = last) {
    last = std::ranges::find(first + 1, fields.end(), "load_model", &Field::name);
    if (Find({first, last}, "invoke") == nullptr) continue;
    Result<Script> script = ReadScript({first, last}, folder, model, signature);
    RETURN_IF_ERROR(At(*first, script.status()));
    for (const SpecRun& run : script->runs) {
      for (const Expectation& output : run.outputs)
        expects = expects || output.values || output.shape;
    }
    scripts.push_back(*std::move(script));
  }
  REQUIRE(expects,
          "no invoke block has an output or an output_shape, so nothing would be compared");
  return scripts;
}

}  // namespace

Array Expectation::Beside(const Array& actual) const {
  if (!values) return shape && *shape != actual.shape ? Array{actual.type, *shape} : Absent();
  Array array = *values;
  array.shape =
      shape.value_or(array.shape[0] == actual.shape.elements() ? actual.shape : array.shape);
  if (array.type == actual.type && array.shape == actual.shape && array.quantization.empty()) {
    array.quantization = actual.quantization;
  }
  return array;
}

Result<std::vector<Script>> ReadSpec(const std::string& path, const std::string& model,
                                     const std::string& signature) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  return About(path, CatchOutOfMemory([&] {
                 return ReadScripts(text, std::filesystem::path(path).parent_path(), model,
                                    signature);
               }));
}

}  // namespace darter::diff
