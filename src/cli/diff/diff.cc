#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "base/check.h"
#include "cli/console.h"
#include "cli/diff/commands.h"
#include "cli/diff/tflite_diff.h"
#include "cli/run/jobs.h"
#include "diff/report/wording.h"
#include "toolkit/file.h"

namespace darter::cli {
namespace {

// Each job is a run, and so is each window of its audio. The tensors point into `kept`.
Result<std::vector<std::vector<Tensor>>> ReadInputs(const DiffOptions& options, const Graph& graph,
                                                    const EntryPoint& entry,
                                                    std::deque<std::vector<Feed>>& kept) {
  ASSIGN_OR_RETURN(const auto metadata, ReadMetadata(graph, entry.subgraph));
  ASSIGN_OR_RETURN(const std::vector<Job> jobs, PlanJobs(options.inputs, entry));
  std::vector<std::vector<Tensor>> runs;
  for (const Job& job : jobs) {
    ASSIGN_OR_RETURN(kept.emplace_back(), ReadJob(job, entry, metadata, options.input));
    for (int64_t window = 0; window < CountWindows(kept.back()); ++window) {
      std::vector<Tensor>& run = runs.emplace_back();
      for (const Feed& feed : kept.back()) run.push_back(feed.Window(window));
    }
  }
  return runs;
}

void PrintDifference(std::string_view label, const diff::Difference& difference) {
  PrintLine("  {}: {}", label, diff::Summary(difference));
  for (const diff::Mismatch& example : difference.examples) {
    PrintLine("    run {} at {}", example.run + 1, diff::Summary(example));
  }
}

void Print(const diff::Report& report) {
  for (const diff::Pass& pass : report.passes) {
    PrintLine("{} pass: {} of {} runs differ", pass.name, pass.failed_runs, pass.runs);
    for (const diff::OutputDifference& output : pass.outputs) {
      PrintDifference(output.name + ", " + output.type, output.difference);
    }
  }
  if (const auto& first = report.first_divergence) {
    PrintLine("first divergence: {}", diff::Named(first->layer));
    PrintDifference("added", first->layer.added);
    if (first->layer.inherited.elements > 0) {
      PrintLine("  inherited: {}", diff::Summary(first->layer.inherited));
    }
  } else if (!report.layers.empty() &&
             std::ranges::all_of(report.layers, &diff::Difference::agrees, &diff::Layer::added)) {
    PrintLine("all {} nodes are right on right inputs", report.layers.size());
  }
  if (const auto layers = diff::Noisiest(report, 10); !layers.empty()) {
    PrintLine("noisiest layers, by signal-to-noise ratio:");
    PrintLine("  {:>10} {:>10} {:>10}", "added", "inherited", "total");
    for (const diff::Layer* layer : layers) {
      PrintLine("  {:>10} {:>10} {:>10}  {}", diff::Noise(layer->added),
                diff::Noise(layer->inherited), diff::Noise(layer->total), diff::Named(*layer));
    }
  }
  for (const diff::Layer& layer : report.layers) {
    if (layer.saturated == 0) continue;
    PrintLine("saturated: {:.3g}% of {}", 100 * layer.saturated, diff::Named(layer));
  }
  for (const std::string& note : report.notes) PrintLine("{}", note);
  PrintLine("{}", diff::Verdict(report));
}

}  // namespace

Result<bool> Diff(const DiffOptions& options) {
  diff::Options comparison = options.comparison;
  REQUIRE(!comparison.model.empty(), "{} is missing; it names a .tflite file",
          options.tflite_diff ? "--tflite_model" : "the model");
  ASSIGN_OR_RETURN(const Model model, Model::FromFile(comparison.model));
  ASSIGN_OR_RETURN(const EntryPoint entry, EntryPoint::Find(model.graph(), comparison.signature));
  for (const std::string& text : options.shapes) {
    ASSIGN_OR_RETURN(comparison.shapes.emplace_back(), ParseShape(text));
  }
  if (options.tflite_diff)
    RETURN_IF_ERROR(ApplyTfliteDiff(*options.tflite_diff, entry, comparison));
  std::deque<std::vector<Feed>> feeds;
  if (!options.inputs.empty()) {
    ASSIGN_OR_RETURN(comparison.inputs, ReadInputs(options, model.graph(), entry, feeds));
  }
  ASSIGN_OR_RETURN(const diff::Report report, diff::Compare(comparison));
  options.json ? fmt::println("{}", diff::ToJson(report)) : Print(report);
  if (options.tflite_diff) PrintErrorCounts(report);
  if (!options.page.empty()) RETURN_IF_ERROR(WriteFile(options.page, diff::ToHtml(report)));
  return report.agrees();
}

}  // namespace darter::cli
