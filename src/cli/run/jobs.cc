#include "cli/run/jobs.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/check.h"
#include "cli/files/npy.h"
#include "cli/files/zip.h"
#include "toolkit/file.h"

namespace darter::cli {
namespace {

namespace fs = std::filesystem;

bool IsArchive(const std::string& path) { return ExtensionOf(path) == ".npz"; }

// Text is taken only for a model of strings, since folders of images often have notes or labels.
Result<std::vector<std::string>> FilesIn(const std::string& folder, const EntryPoint& entry) {
  std::vector<std::string_view> extensions = {".npy", ".npz", ".raw", ".bin"};
  const bool takes_text = std::ranges::any_of(
      entry.inputs, [](const Port& port) { return port.declared->tensor.type == DType::kString; });
  if (takes_text) {
    extensions.emplace_back(".txt");
  } else {
    extensions.insert(extensions.end(), {".jpg", ".jpeg", ".png", ".bmp", ".wav", ".flac", ".ogg"});
  }
  std::vector<std::string> files;
  for (const fs::directory_entry& item : fs::directory_iterator(folder)) {
    const fs::path& path = item.path();
    if (item.is_regular_file() && !path.filename().string().starts_with('.') &&
        std::ranges::count(extensions, ExtensionOf(path)) > 0) {
      files.push_back(path);
    }
  }
  REQUIRE(!files.empty(), "the folder {} has no {} or arrays", folder,
          takes_text ? "text" : "images, audio");
  std::ranges::sort(files);
  return files;
}

struct Argument {
  std::string name;  // Empty when the file goes by its position.
  std::string file;
};

Result<std::vector<Argument>> Expanded(std::span<const std::string> words,
                                       const EntryPoint& entry) {
  std::vector<Argument> arguments;
  for (const std::string& word : words) {
    const size_t equals = fs::exists(word) ? std::string::npos : word.find('=');
    const std::string name = equals == std::string::npos ? "" : word.substr(0, equals);
    const std::string path = word.substr(equals + 1);
    ASSIGN_OR_RETURN(const auto files,
                     fs::is_directory(path) ? FilesIn(path, entry) : std::vector{path});
    for (const std::string& file : files) arguments.push_back({name, file});
  }
  return arguments;
}

// Named files take their inputs, and the others fill the rest in order.
Result<Job> Assigned(std::span<const Argument> arguments, const EntryPoint& entry) {
  Job job(entry.inputs.size());
  for (const Argument& argument : arguments) {
    REQUIRE(!argument.file.empty(), "a file name is empty");
    if (argument.name.empty()) continue;
    ASSIGN_OR_RETURN(const size_t position, entry.InputNamed(argument.name));
    REQUIRE(job[position].empty(), "input '{}' is given twice", argument.name);
    job[position] = argument.file;
  }
  for (const Argument& argument : arguments) {
    if (argument.name.empty()) *std::ranges::find(job, "") = argument.file;
  }
  return job;
}

// An array belongs to the input of its name, or to the position that numpy.savez gave it.
Result<std::vector<Feed>> ReadArchive(const std::string& path, std::span<const InputSpec> inputs) {
  ASSIGN_OR_RETURN(const std::vector<ZipEntry> entries, ReadZip(path));
  std::vector<Feed> feeds;
  for (const InputSpec& input : inputs) {
    const auto entry = std::ranges::find_if(entries, [&](const ZipEntry& candidate) {
      return candidate.name == fmt::format("{}.npy", input.port.name) ||
             candidate.name == fmt::format("{}.npy", input.port.declared->name) ||
             candidate.name == fmt::format("arr_{}.npy", feeds.size()) ||
             (inputs.size() == 1 && entries.size() == 1);
    });
    REQUIRE(entry != entries.end(), "it has no array for input '{}'", input.port.name);
    ASSIGN_OR_RETURN(Array array, About(entry->name, DecodeNpy(entry->bytes)));
    ASSIGN_OR_RETURN(feeds.emplace_back(), FeedArray(std::move(array), input));
  }
  return feeds;
}

}  // namespace

Result<std::vector<Job>> PlanJobs(std::span<const std::string> words, const EntryPoint& entry) {
  ASSIGN_OR_RETURN(const std::vector<Argument> arguments, Expanded(words, entry));
  const bool archives = std::ranges::all_of(arguments, IsArchive, &Argument::file);
  std::vector<Job> jobs;
  if (!arguments.empty() && (archives || entry.inputs.size() == 1)) {
    for (const Argument& argument : arguments) {
      if (!argument.name.empty()) RETURN_IF_ERROR(entry.InputNamed(argument.name).status());
      jobs.push_back({argument.file});
    }
    return jobs;
  }
  REQUIRE(arguments.size() == entry.inputs.size(),
          "the model needs a file for each of its inputs {}, and got {}", entry.InputNames(),
          arguments.size());
  ASSIGN_OR_RETURN(jobs.emplace_back(), Assigned(arguments, entry));
  return jobs;
}

Result<std::vector<Feed>> ReadJob(const Job& job, const EntryPoint& entry,
                                  const ModelMetadata& metadata, const InputOptions& options) {
  std::vector<InputSpec> inputs;
  inputs.reserve(entry.inputs.size());
  for (size_t i = 0; i < entry.inputs.size(); ++i) {
    inputs.push_back({entry.inputs[i], metadata.inputs[i], options});
  }
  if (job.size() == 1 && IsArchive(job[0])) return About(job[0], ReadArchive(job[0], inputs));
  std::vector<Feed> feeds(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    ASSIGN_OR_RETURN(feeds[i], FeedFile(job[i], inputs[i]));
  }
  return feeds;
}

}  // namespace darter::cli
