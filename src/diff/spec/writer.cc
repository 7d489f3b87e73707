#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/check.h"
#include "diff/spec/numbers.h"
#include "diff/spec/spec.h"
#include "toolkit/file.h"

namespace darter::diff {
namespace {

// The format has no escapes.
bool CanQuote(std::string_view text) {
  return text.find_first_of(std::string_view("\"\0", 2)) == std::string_view::npos;
}

// Whether each port can be found by its name.
bool CanKey(std::span<const Port> ports) {
  return std::ranges::all_of(ports, [&](const Port& port) {
    return CanQuote(port.name) && &ports[*PortNamed(ports, port.name, "port")] == &port;
  });
}

std::string Extents(const Shape& shape) { return fmt::to_string(fmt::join(shape, ",")); }

}  // namespace

SpecWriter::SpecWriter(std::string path, const Target& target, const Tolerance& tolerance)
    : path_(std::move(path)),
      target_(target),
      keyed_(CanKey(target.entry.inputs) && CanKey(target.entry.outputs)) {
  namespace fs = std::filesystem;
  const fs::path model = fs::proximate(target.program.path, fs::absolute(path_).parent_path());
  header_ = fmt::format("load_model: \"{}\"\n", model.string());
  if (!target.program.signature.empty()) {
    header_ += fmt::format("signature: \"{}\"\n", target.program.signature);
  }
  header_ +=
      tolerance.rule == Tolerance::Rule::kTestSpec ? "tolerance { rule: driver" : "tolerance {";
  for (const auto& [name, limit] :
       {std::pair("absolute", tolerance.absolute), std::pair("relative", tolerance.relative),
        std::pair("steps", tolerance.steps)}) {
    if (limit) header_ += fmt::format(" {}: {}", name, *limit);
  }
  header_ += " }\n";
}

void SpecWriter::AddPort(std::string_view field, const Port& port, std::string_view value) {
  text_ += keyed_ ? fmt::format("  {} {{ key: \"{}\" value: \"{}\" }}\n", field, port.name, value)
                  : fmt::format("  {}: \"{}\"\n", field, value);
}

void SpecWriter::Add(bool fresh, const Arrays& inputs, const Arrays& outputs) {
  const EntryPoint& entry = target_.entry;
  if (fresh) text_ += header_;
  if (fresh || !std::ranges::equal(inputs, shapes_, {}, &Array::shape)) {
    text_ += "reshape {\n";
    shapes_.clear();
    for (size_t i = 0; i < inputs.size(); ++i) {
      AddPort("input", entry.inputs[i], Extents(shapes_.emplace_back(inputs[i].shape)));
    }
    text_ += "}\n";
  }
  text_ += fmt::format("invoke {{\n  id: \"{}\"\n", runs_++);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Port& port = entry.inputs[i];
    AddPort("input", port, FormatValues(Converted(inputs[i], port.declared->tensor)));
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!HasValues(outputs[i].type)) {
      if (keyed_) continue;
      break;
    }
    const Port& port = entry.outputs[i];
    const Tensor& declared = port.declared->tensor;
    AddPort("output", port,
            FormatValues(Converted(outputs[i], IsRecordedAsReal(declared) ? Tensor{} : declared)));
    AddPort("output_shape", port, Extents(outputs[i].shape));
  }
  text_ += "}\n";
}

Status SpecWriter::Write() const {
  REQUIRE(CanQuote(target_.program.path) && CanQuote(target_.program.signature),
          "a test spec cannot name a model or a signature that has a double quote");
  return WriteFile(path_, text_);
}

}  // namespace darter::diff
