#include "diff/sides/side.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <utility>

#include "base/check.h"
#include "diff/sides/native.h"
#include "diff/sides/protocol.h"
#include "format/mapped_file.h"
#include "toolkit/file.h"

namespace darter::diff {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kNames[] = {"reference", "cpu",    "micro",
                                       "eager",     "litert", "litert-reference"};

constexpr char kPythonSide[] =
#include "python_side.inc"
    ;

void BecomePython(const std::string& python, const std::vector<std::string>& arguments) {
  const std::string socket = std::to_string(kChildSocket);
  std::vector<const char*> words = {python.c_str(), "-c", kPythonSide, socket.c_str()};
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  words.push_back(nullptr);
  execvp(words[0], const_cast<char**>(words.data()));
  std::fprintf(stderr, "cannot run %s: %s", words[0], std::strerror(errno));
}

void ServeAs(const std::string& name, SideKind kind, const SideOptions& options) {
  if (kind == SideKind::kFrozenGraph) return BecomePython(options.python, {"graph", name});
  if (kind == SideKind::kSavedModel) {
    const fs::path folder =
        fs::is_directory(name) ? fs::path(name) : fs::absolute(name).parent_path();
    return BecomePython(options.python, {"saved", folder});
  }
  if (kind == SideKind::kNamed && name.starts_with("litert")) {
    return BecomePython(options.python, {"litert", name == "litert" ? "AUTO" : "BUILTIN_REF",
                                         std::to_string(options.threads)});
  }
  const auto runtime = kind == SideKind::kLibrary
                           ? OpenLibrary(fs::absolute(name), options)
                           : OpenNamed(kind == SideKind::kModel ? "cpu" : name, options);
  Serve([&](Message request) { return Answer(runtime, std::move(request)); });
}

std::vector<std::string> NamesOf(std::span<const Port> ports) {
  std::vector<std::string> names;
  for (const Port& port : ports) names.emplace_back(port.name);
  return names;
}

class TemporaryFile {
 public:
  TemporaryFile() : descriptor_(mkstemp(path_.data())) {}
  TemporaryFile(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    if (descriptor_ >= 0 && close(descriptor_) == 0) unlink(path_.c_str());
  }
  const std::string& path() const { return path_; }

 private:
  std::string path_ = fs::temp_directory_path() / "darter-XXXXXX";
  int descriptor_;
};

}  // namespace

Result<SideKind> KindOf(const std::string& side) {
  if (std::ranges::count(kNames, side) > 0 || side.starts_with("cpu:")) return SideKind::kNamed;
  std::error_code error;
  REQUIRE(fs::exists(side, error),
          "the side '{}' is not a file, nor reference, cpu, cpu:ISA, micro, eager, litert or "
          "litert-reference",
          side);
  if (fs::is_directory(side) || fs::path(side).filename() == "saved_model.pb") {
    return SideKind::kSavedModel;
  }
  if (ExtensionOf(side) == ".pb") return SideKind::kFrozenGraph;
  ASSIGN_OR_RETURN(const MappedFile file, MapFile(side));
  const std::string_view bytes(reinterpret_cast<const char*>(file.bytes.data()), file.bytes.size());
  if (bytes.starts_with("\177ELF")) return SideKind::kLibrary;
  if (ExtensionOf(side) == ".tflite" || (bytes.size() >= 8 && bytes.substr(4, 4) == "TFL3")) {
    return SideKind::kModel;
  }
  return SideKind::kSpec;
}

Result<Target> Target::Open(const std::string& path, std::string_view signature) {
  ASSIGN_OR_RETURN(Model model, Model::FromFile(path));
  ASSIGN_OR_RETURN(EntryPoint entry, EntryPoint::Find(model.graph(), signature));
  Program program{path, std::string(signature), NamesOf(entry.inputs), NamesOf(entry.outputs)};
  return Target{std::move(model), std::move(entry), std::move(program)};
}

void Target::UseTensorNames() {
  for (size_t i = 0; i < entry.inputs.size(); ++i)
    program.inputs[i] = entry.inputs[i].declared->name;
  for (size_t i = 0; i < entry.outputs.size(); ++i)
    program.outputs[i] = entry.outputs[i].declared->name;
}

Result<Side> Side::Open(const std::string& name, const SideOptions& options) {
  ASSIGN_OR_RETURN(const SideKind kind, KindOf(name));
  REQUIRE(kind != SideKind::kSpec, "{} is not a library or a model, so it cannot run", name);
  Side side;
  side.name_ = name;
  side.timeout_seconds_ = options.timeout_seconds;
  side.body_ = [=] { ServeAs(name, kind, options); };
  ASSIGN_OR_RETURN(side.child_, Child::Start(side.body_));
  return side;
}

Result<Arrays> Side::Ask(const Message& request) {
  Result<Message> reply = child_->Ask(request, timeout_seconds_);
  return About("side " + name_, reply.ok() ? ReadReply(*std::move(reply)) : reply.status());
}

Status Side::Load(const Target& target) {
  if (!child_->alive()) {
    ASSIGN_OR_RETURN(child_, Child::Start(body_));
  }
  return Ask(LoadRequest(target.program)).status();
}

Result<Arrays> Side::Invoke(const Target& target, const Arrays& inputs) {
  const EntryPoint& entry = target.entry;
  Arrays converted;
  converted.reserve(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    converted.push_back(Converted(inputs[i], entry.inputs[i].declared->tensor));
  }
  ASSIGN_OR_RETURN(Arrays outputs, Ask(InvokeRequest(std::move(converted))));
  REQUIRE(outputs.size() == entry.outputs.size(), "side {}: it gave {} outputs, not {}", name_,
          outputs.size(), entry.outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& declared = entry.outputs[i].declared->tensor;
    if (outputs[i].type == declared.type &&
        (!declared.quantization.per_channel() || outputs[i].shape == declared.shape)) {
      outputs[i].quantization = declared.quantization;
    }
  }
  return outputs;
}

Result<std::vector<Arrays>> Side::Run(const Graph& graph, std::span<const Arrays> runs) {
  const TemporaryFile file;
  RETURN_IF_ERROR(WriteModel(file.path(), graph));
  ASSIGN_OR_RETURN(Model model, Model::FromGraph(graph));
  ASSIGN_OR_RETURN(const EntryPoint entry, EntryPoint::Find(model.graph(), {}));
  const Target target{
      std::move(model), entry, {file.path(), {}, NamesOf(entry.inputs), NamesOf(entry.outputs)}};
  RETURN_IF_ERROR(Load(target));
  std::vector<Arrays> results;
  for (const Arrays& inputs : runs) {
    ASSIGN_OR_RETURN(results.emplace_back(), Invoke(target, inputs));
  }
  return results;
}

Status WriteModel(const std::string& path, const Graph& graph) {
  ASSIGN_OR_RETURN(const std::vector<std::byte> bytes, WriteTflite(graph));
  return WriteFile(path, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace darter::diff
