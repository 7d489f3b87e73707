#include <algorithm>
#include <utility>

#include "base/check.h"
#include "darter/diff.h"
#include "diff/locate/locator.h"
#include "diff/measure.h"
#include "diff/party.h"
#include "diff/random_inputs.h"
#include "toolkit/file.h"

namespace darter::diff {
namespace {

Result<Arrays> GivenInputs(std::span<const Tensor> tensors, std::span<const Port> ports) {
  REQUIRE(tensors.size() == ports.size(), "{} arrays were given for {} inputs", tensors.size(),
          ports.size());
  Arrays arrays;
  for (size_t i = 0; i < ports.size(); ++i) {
    const Tensor& declared = ports[i].declared->tensor;
    REQUIRE(tensors[i].type == declared.type, "input '{}' is {}, not {}", ports[i].name,
            declared.type, tensors[i].type);
    ASSIGN_OR_RETURN(arrays.emplace_back(),
                     Checked(declared.type, tensors[i].shape, std::string(BytesOf(tensors[i]))));
    arrays.back().quantization = declared.quantization;
  }
  return arrays;
}

Status WriteReproducer(const std::string& folder, const Reproducer& reproducer,
                       const Tolerance& tolerance) {
  RETURN_IF_ERROR(CreateFolder(folder));
  const std::string model = folder + "/model.tflite";
  RETURN_IF_ERROR(WriteModel(model, reproducer.graph));
  ASSIGN_OR_RETURN(const Target target, Target::Open(model, {}));
  SpecWriter spec(folder + "/model.spec", target, tolerance);
  for (size_t i = 0; i < reproducer.inputs.size(); ++i) {
    spec.Add(i == 0, reproducer.inputs[i], reproducer.expected[i]);
  }
  return spec.Write();
}

class Comparison {
 public:
  Comparison(const Options& options, const Target& model, Party reference, Party subject)
      : options_(options),
        model_(model),
        reference_(std::move(reference)),
        subject_(std::move(subject)),
        report_{options.model, options.reference, options.subject} {}

  Result<Report> Make() && {
    RETURN_IF_ERROR(PlanRuns());
    RETURN_IF_ERROR(CompareOutputs());
    if (options_.locate) RETURN_IF_ERROR(FindCause());
    return std::move(report_);
  }

 private:
  // Where a side takes an input quantized, its values are ones that it can hold.
  Result<Arrays> Draw(RandomInputs& random) const {
    Arrays arrays;
    for (const Port& port : model_.entry.inputs) {
      const size_t i = arrays.size();
      const Tensor& like = IsQuantized(subject_.input(i)) ? subject_.input(i) : reference_.input(i);
      const Shape& shape =
          options_.shapes.empty() ? port.declared->tensor.shape : options_.shapes[i];
      ASSIGN_OR_RETURN(arrays.emplace_back(), random.Next(like, shape));
    }
    return arrays;
  }

  // The back-to-back pass goes on with the last interpreter of the single-inference pass.
  Status PlanRuns() {
    for (const Party* party : {&reference_, &subject_}) {
      if (party->kind() != SideKind::kSpec) continue;
      REQUIRE(runs_.empty(), "both sides are test specs, so nothing would run");
      REQUIRE(options_.inputs.empty(), "a test spec has its own inputs");
      for (const Script& script : party->scripts()) {
        runs_.insert(runs_.end(), script.runs.begin(), script.runs.end());
      }
    }
    if (!runs_.empty()) return {};
    const std::span<const Port> ports = model_.entry.inputs;
    REQUIRE(options_.shapes.empty() || options_.shapes.size() == ports.size(),
            "{} shapes were given for the inputs {}", options_.shapes.size(), PortNames(ports));
    const int64_t count = options_.inputs.empty() ? options_.runs : std::ssize(options_.inputs);
    REQUIRE(count > 0, "the number of runs must be at least 1, not {}", count);
    RandomInputs random(model_.model.graph(), options_);
    for (int64_t i = 0; i < 2 * count; ++i) {
      SpecRun& run = runs_.emplace_back(SpecRun{.fresh = i < count});
      ASSIGN_OR_RETURN(run.inputs, options_.inputs.empty()
                                       ? Draw(random)
                                       : GivenInputs(options_.inputs[i % count], ports));
    }
    return {};
  }

  // What the reference and the subject give.
  Result<std::pair<Arrays, Arrays>> Outputs(const SpecRun& run) {
    Arrays expected;
    Arrays actual;
    if (reference_.kind() != SideKind::kSpec) {
      ASSIGN_OR_RETURN(expected, reference_.Run(run));
    }
    if (subject_.kind() != SideKind::kSpec) {
      ASSIGN_OR_RETURN(actual, subject_.Run(run));
    }
    const bool recorded_reference = reference_.kind() == SideKind::kSpec;
    for (size_t i = 0; i < run.outputs.size(); ++i) {
      (recorded_reference ? expected : actual)
          .push_back(run.outputs[i].Beside((recorded_reference ? actual : expected)[i]));
    }
    return std::pair(std::move(expected), std::move(actual));
  }

  Status CompareOutputs() {
    std::optional<SpecWriter> record;
    if (!options_.record.empty()) record.emplace(options_.record, model_, options_.tolerance);
    report_.passes = {{"single-inference"}, {"back-to-back"}};
    bool compared = false;
    for (size_t index = 0; index < runs_.size(); ++index) {
      const SpecRun& run = runs_[index];
      ASSIGN_OR_RETURN(const auto outputs, Outputs(run));
      const auto& [expected, actual] = outputs;
      if (record) record->Add(run.fresh, run.inputs, expected);
      Pass& pass = report_.passes[run.fresh ? 0 : 1];
      pass.outputs.resize(actual.size());
      bool failed = false;
      for (size_t i = 0; i < actual.size(); ++i) {
        const Difference difference =
            Measure(expected[i], actual[i], options_.tolerance, pass.runs);
        pass.outputs[i].name = model_.program.outputs[i];
        if (!HasValues(expected[i].type) || !HasValues(actual[i].type)) continue;
        pass.outputs[i].type = Describe(actual[i].type, actual[i].shape);
        pass.outputs[i].difference.Add(difference);
        failed = failed || !difference.agrees();
        compared = compared || failed || difference.elements > 0;
      }
      if (failed && !first_failure_) first_failure_ = index;
      pass.failed_runs += failed ? 1 : 0;
      ++pass.runs;
    }
    REQUIRE(compared, "no output has any elements, so nothing was compared");
    std::erase_if(report_.passes, [](const Pass& pass) { return pass.runs == 0; });
    for (Pass& pass : report_.passes) {
      std::erase_if(pass.outputs,
                    [](const OutputDifference& output) { return output.type.empty(); });
    }
    return record ? record->Write() : Status();
  }

  // The runs of one interpreter, up to the first that failed. Without a failure, nodes are still
  // checked, over the first run that follows another.
  std::span<const SpecRun> RunsToSearch() const {
    const size_t second = std::ranges::find(runs_, false, &SpecRun::fresh) - runs_.begin();
    const size_t last = first_failure_.value_or(std::min(second, runs_.size() - 1));
    size_t first = last;
    while (!runs_[first].fresh) --first;
    return std::span(runs_).subspan(first, last + 1 - first);
  }

  Contender ContenderOf(Party& party) const {
    Contender contender{party.side(), party.target().model.graph(), party.target().entry.subgraph};
    for (const SpecRun& run : RunsToSearch())
      contender.runs.push_back(party.InOwnOrder(run.inputs));
    return contender;
  }

  Status FindCause() {
    const bool both_run_cuts = reference_.runs_cuts() && subject_.runs_cuts();
    if (!both_run_cuts) {
      if (!first_failure_ || (!reference_.runs_cuts() && !subject_.runs_cuts())) return {};
      const bool opaque_subject = !subject_.runs_cuts();
      report_.notes.push_back((opaque_subject ? options_.subject : options_.reference) +
                              " has no nodes, so the reference kernels stand in for it by layer.");
      ASSIGN_OR_RETURN((opaque_subject ? subject_ : reference_),
                       Party::Open("reference", model_, options_));
    }
    // Between nodes, a test driver's generous limits would hide the cause.
    Tolerance tolerance = options_.tolerance;
    tolerance.rule = Tolerance::Rule::kByType;
    Result<Findings> findings =
        Locate(ContenderOf(reference_), ContenderOf(subject_),
               {tolerance, first_failure_.has_value(), !options_.reproducer.empty()});
    if (!findings.ok()) {
      report_.notes.push_back("The nodes could not be checked: " +
                              std::string(findings.status().message()));
      return {};
    }
    report_.layers = std::move(findings->layers);
    report_.first_divergence = std::move(findings->divergence);
    if (first_failure_ && !report_.first_divergence) {
      report_.notes.emplace_back(
          both_run_cuts ? "No node or group of nodes is wrong on the reference's inputs. If the "
                          "reference fuses nodes, swap the sides."
                        : "The nodes agree, so the difference is in the model file.");
    }
    if (findings->reproducer)
      return WriteReproducer(options_.reproducer, *findings->reproducer, tolerance);
    if (!options_.reproducer.empty() && !report_.agrees()) {
      report_.notes.emplace_back(
          "No part of the model shows the fault, so no reproducer was written.");
    }
    return {};
  }

  const Options& options_;
  const Target& model_;
  Party reference_;
  Party subject_;
  Report report_;
  std::vector<SpecRun> runs_;
  std::optional<size_t> first_failure_;
};

}  // namespace

Result<Report> Compare(const Options& options) {
  for (const auto& limit :
       {options.tolerance.absolute, options.tolerance.relative, options.tolerance.steps}) {
    REQUIRE(!limit || *limit >= 0, "the tolerance {} is not zero or more", *limit);
  }
  REQUIRE(!options.range || options.range->first <= options.range->second,
          "the range of the inputs must rise");
  ASSIGN_OR_RETURN(const Target model, Target::Open(options.model, options.signature));
  ASSIGN_OR_RETURN(Party reference, Party::Open(options.reference, model, options));
  ASSIGN_OR_RETURN(Party subject, Party::Open(options.subject, model, options));
  return Comparison(options, model, std::move(reference), std::move(subject)).Make();
}

}  // namespace darter::diff
