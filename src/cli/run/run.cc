#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "base/check.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/run/jobs.h"
#include "cli/run/results.h"
#include "toolkit/file.h"

namespace darter::cli {
namespace {

// Shown on a terminal for as long as it lives.
class ProgressBar {
 public:
  ProgressBar(size_t done, size_t total) : shown_(total > 1 && isatty(STDERR_FILENO) != 0) {
    constexpr size_t kWidth = 30;
    if (!shown_) return;
    fmt::print(stderr, "[{:<{}}] {}/{}", std::string(kWidth * done / total, '#'), kWidth, done,
               total);
  }
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (shown_) std::fputs("\r\033[K", stderr);
  }

 private:
  bool shown_;
};

// For each job, how the paths of its saved files start.
Result<std::vector<std::string>> PlanSaving(std::span<const Job> jobs, const std::string& folder) {
  std::vector<std::string> starts(jobs.size());
  if (folder.empty()) return starts;
  std::set<std::string> taken;
  for (size_t i = 0; i < jobs.size(); ++i) {
    starts[i] = folder / std::filesystem::path(jobs[i].empty() ? "run" : jobs[i][0]).filename();
    REQUIRE(taken.insert(starts[i]).second, "two inputs would both be saved as {}.*", starts[i]);
  }
  RETURN_IF_ERROR(CreateFolder(folder));
  return starts;
}

// Adds a window's output along the first axis.
Status Stack(const Tensor& window, Array& stack) {
  REQUIRE(BitsOf(window.type) >= 8 && window.rank() < kMaxRank,
          "outputs of {} cannot be stacked over windows", Describe(window.type, window.shape));
  if (stack.shape.rank() == 0) {
    stack = {window.type, {0}, window.quantization};
    for (const int32_t extent : window.shape) stack.shape.push_back(extent);
    ++stack.quantization.axis;
  }
  REQUIRE(stack.shape.slice(1, stack.shape.rank()) == window.shape,
          "an output's shape changes from window to window");
  ++stack.shape[0];
  stack.bytes += BytesOf(window);
  return {};
}

// State carries over from window to window, but not from call to call.
Result<Outcome> Invoke(Session& session, std::span<const Feed> feeds) {
  Runner& runner = *session.runner;
  Outcome outcome{std::vector<Array>(session.entry.outputs.size())};
  const int64_t windows = CountWindows(feeds);
  for (size_t i = 0; i < feeds.size(); ++i) {
    const Feed& feed = feeds[i];
    RETURN_IF_ERROR(runner.Resize(session.entry.inputs[i].index, feed.values.shape));
    if (outcome.picture == nullptr && feed.picture) outcome.picture = &*feed.picture;
    if (feed.hop_bytes > 0) outcome.stacked = true;
  }
  RETURN_IF_ERROR(runner.Allocate());
  session.interpreter.ResetState();
  for (int64_t window = 0; window < windows; ++window) {
    for (size_t i = 0; i < feeds.size(); ++i) {
      RETURN_IF_ERROR(runner.Write(session.entry.inputs[i].index, feeds[i].Window(window)));
    }
    RETURN_IF_ERROR(runner.Invoke());
    for (size_t i = 0; i < outcome.outputs.size(); ++i) {
      const Tensor& output = runner.tensor(session.entry.outputs[i].index);
      if (outcome.stacked) {
        RETURN_IF_ERROR(Stack(output, outcome.outputs[i]));
      } else {
        outcome.outputs[i] = Array::CopyOf(output);
      }
    }
  }
  return outcome;
}

void Print(const Json& result) {
  if (!result["inputs"].empty()) {
    PrintLine("{}", fmt::join(result["inputs"].get<std::vector<std::string>>(), " "));
  }
  PrintOutcome(result);
  for (const Json& note : result.value("notes", Json::array())) {
    PrintLine("  note: {}", note.get<std::string>());
  }
}

}  // namespace

Status Run(const RunOptions& options) {
  ASSIGN_OR_RETURN(const Model model, Model::FromFile(options.session.model));
  ASSIGN_OR_RETURN(Session session, Session::Open(model, options.session));
  ASSIGN_OR_RETURN(const auto metadata, ReadMetadata(model.graph(), session.entry.subgraph));
  ASSIGN_OR_RETURN(const LabelSource labels, LabelSource::Open(options, metadata));
  ASSIGN_OR_RETURN(const std::vector<Job> jobs, PlanJobs(options.inputs, session.entry));
  ASSIGN_OR_RETURN(const auto save_as, PlanSaving(jobs, options.result.folder));

  // One unusable file does not stop the others.
  size_t skipped = 0;
  for (size_t i = 0; i < jobs.size(); ++i) {
    std::optional<ProgressBar> bar(std::in_place, i, jobs.size());
    const auto feeds = ReadJob(jobs[i], session.entry, metadata, options.input);
    if (!feeds.ok()) {
      if (jobs.size() == 1) return feeds.status();
      bar.reset();
      Complain(feeds.status().message());
      ++skipped;
      continue;
    }
    ASSIGN_OR_RETURN(Outcome outcome, Invoke(session, *feeds));
    outcome.save_as = save_as[i];
    ASSIGN_OR_RETURN(const Json described,
                     DescribeOutcome(outcome, session, labels, options.result));
    Json result = {{"inputs", jobs[i]}};
    result.update(described);
    for (const Feed& feed : *feeds) {
      if (!feed.note.empty()) result["notes"].push_back(feed.note);
    }
    bar.reset();
    options.json ? PrintJson(result) : Print(result);
  }
  session.ReportDelegateFailures();
  REQUIRE(skipped == 0, "{} of {} files could not be used", skipped, jobs.size());
  return {};
}

}  // namespace darter::cli
