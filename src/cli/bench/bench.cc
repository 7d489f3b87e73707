#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <numeric>
#include <thread>
#include <vector>

#include "base/check.h"
#include "cli/bench/inputs.h"
#include "cli/bench/profile.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/session.h"
#include "toolkit/array.h"
#include "toolkit/file.h"

namespace darter::cli {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

double SecondsSince(Clock::time_point start) { return Seconds(Clock::now() - start).count(); }

// getrusage would count the process that started this one.
Result<double> PeakResidentMegabytes() {
  constexpr std::string_view kField = "VmHWM:";
  ASSIGN_OR_RETURN(const std::string status, ReadFile("/proc/self/status"));
  const size_t field = status.find(kField);
  REQUIRE(field != std::string::npos, "the system does not report memory use");
  return std::strtod(&status[field + kField.size()], nullptr) / 1024;
}

// The microseconds of each run.
Result<std::vector<double>> TimeRuns(Runner& runner, const Repetition& repetition,
                                     const BenchOptions& options) {
  std::vector<double> times;
  const auto start = Clock::now();
  const auto wanted = [&](double elapsed) {
    return (std::ssize(times) < repetition.min_runs || elapsed < repetition.min_seconds) &&
           (times.empty() || elapsed < options.max_seconds);
  };
  while (!options.dry_run && wanted(SecondsSince(start))) {
    const auto before = Clock::now();
    RETURN_IF_ERROR(runner.Invoke());
    times.push_back(SecondsSince(before) * 1e6);
    if (options.runs_per_second > 0) {
      std::this_thread::sleep_until(start + Seconds(times.size() / options.runs_per_second));
    } else {
      std::this_thread::sleep_for(Seconds(options.delay_seconds));
    }
  }
  return times;
}

double Mean(const std::vector<double>& times) {
  return times.empty() ? 0 : std::reduce(times.begin(), times.end()) / times.size();
}

Json DescribeLatency(std::vector<double> times) {
  std::ranges::sort(times);
  const auto quantile = [&](double share) {
    return times.empty() ? 0 : times[static_cast<size_t>(share * (times.size() - 1))];
  };
  return {{"median", quantile(0.5)},
          {"mean", Mean(times)},
          {"min", quantile(0)},
          {"p90", quantile(0.9)},
          {"max", quantile(1)}};
}

// Runs of their own, so that timing the steps does not add to the latency.
Result<Json> Profile(Session& session, const BenchOptions& options) {
  session.interpreter.SetProfiling(true);
  ASSIGN_OR_RETURN(const std::vector<double> times,
                   TimeRuns(*session.runner, options.timed, options));
  PeakRates peak;
  if (!options.session.reference) {
    ASSIGN_OR_RETURN(peak, MeasurePeakRates(options.session.isa));
  }
  const int threads = options.session.threads;
  return DescribeProfile(session.interpreter.profile(), std::ssize(times),
                         {peak.float32 * threads, peak.int8 * threads});
}

Status SaveOutputs(Session& session, const std::string& path) {
  std::string bytes;
  for (const Port& port : session.entry.outputs)
    bytes += BytesOf(session.runner->tensor(port.index));
  return WriteFile(path, bytes);
}

void ListSignatures(const Graph& graph, bool json) {
  std::vector<std::string_view> keys(graph.signatures.size());
  std::ranges::transform(graph.signatures, keys.begin(), &Signature::key);
  if (json) return PrintJson(keys);
  for (const std::string_view key : keys) PrintLine("{}", key);
}

void PrintReport(const Json& report) {
  const auto figure = [&](const char* group, const char* name) {
    return report[group][name].get<double>();
  };
  PrintLine("Backend   {}, {} thread{}", report["isa"].get<std::string>(),
            report["threads"].get<int>(), report["threads"] == 1 ? "" : "s");
  PrintLine("Start-up  {:.3f} ms to load and compile, {:.3f} ms for the first run",
            figure("startup_us", "init") / 1e3, figure("startup_us", "first_run") / 1e3);
  PrintLine("Latency   {:.4f} ms median of {} runs (min {:.4f}, 90% {:.4f}, max {:.4f})",
            figure("latency_us", "median") / 1e3, report["runs"].get<int64_t>(),
            figure("latency_us", "min") / 1e3, figure("latency_us", "p90") / 1e3,
            figure("latency_us", "max") / 1e3);
  PrintLine("Memory    {:.3f} MB added by the first run's end, with an arena of {:.3f} MB",
            figure("memory_mb", "overall"), figure("memory_mb", "arena"));
  PrintLine("");
  if (report.contains("profile")) {
    PrintProfile(report["profile"]);
    PrintLine("");
  }
  // Scripts written for benchmark_model look for these two lines.
  PrintLine(
      "Inference timings in us: Init: {:.0f}, First inference: {:.0f}, Warmup (avg): {:g}, "
      "Inference (avg): {:g}",
      figure("startup_us", "init"), figure("startup_us", "first_run"),
      figure("startup_us", "warmup_mean"), figure("latency_us", "mean"));
  PrintLine("Memory footprint delta from the start of the tool (MB): init={:g} overall={:g}",
            figure("memory_mb", "init"), figure("memory_mb", "overall"));
}

}  // namespace

Status Bench(const BenchOptions& options) {
  ASSIGN_OR_RETURN(const double megabytes_before, PeakResidentMegabytes());
  const auto start = Clock::now();
  ASSIGN_OR_RETURN(const Model model, Model::FromFile(options.session.model));
  if (options.list_signatures) {
    ListSignatures(model.graph(), options.json);
    return {};
  }
  ASSIGN_OR_RETURN(Session session, Session::Open(model, options.session));
  RETURN_IF_ERROR(ResizeInputs(session, options.inputs));
  RETURN_IF_ERROR(session.runner->Allocate());
  const double init_us = SecondsSince(start) * 1e6;
  ASSIGN_OR_RETURN(const double megabytes_ready, PeakResidentMegabytes());

  RETURN_IF_ERROR(FillInputs(session, options.inputs));
  ASSIGN_OR_RETURN(const auto first, TimeRuns(*session.runner, {1, 0}, options));
  // Read before the lists of times take memory of their own.
  ASSIGN_OR_RETURN(const double megabytes_run, PeakResidentMegabytes());
  ASSIGN_OR_RETURN(const auto warmup, TimeRuns(*session.runner, options.warmup, options));
  ASSIGN_OR_RETURN(const auto times, TimeRuns(*session.runner, options.timed, options));
  session.ReportDelegateFailures();

  Json report = {{"model", options.session.model},
                 {"isa", session.interpreter.isa()},
                 {"threads", options.session.threads},
                 {"runs", times.size()},
                 {"startup_us",
                  {{"init", init_us}, {"first_run", Mean(first)}, {"warmup_mean", Mean(warmup)}}},
                 {"latency_us", DescribeLatency(times)},
                 {"memory_mb",
                  {{"init", megabytes_ready - megabytes_before},
                   {"overall", megabytes_run - megabytes_before},
                   {"arena", session.interpreter.arena_bytes() / 1048576.0}}}};
  if (!options.outputs_file.empty()) RETURN_IF_ERROR(SaveOutputs(session, options.outputs_file));
  if (options.profile || !options.trace_file.empty()) {
    ASSIGN_OR_RETURN(Json profile, Profile(session, options));
    if (!options.trace_file.empty()) {
      RETURN_IF_ERROR(WriteFile(options.trace_file, ChromeTrace(profile)));
    }
    if (options.profile) report["profile"] = std::move(profile);
  }
  options.json ? PrintJson(report) : PrintReport(report);
  return {};
}

}  // namespace darter::cli
