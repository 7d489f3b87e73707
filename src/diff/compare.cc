#include <algorithm>
#include <utility>

#include "base/check.h"
#include "darter/diff.h"
#include "diff/locate/locator.h"
#include "diff/measure.h"
#include "diff/party.h"
#include "diff/random_inputs.h"
#include "diff/report/wording.h"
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

bool HasFloats(const Graph& graph) {
  return std::ranges::any_of(graph.subgraphs, [](const Subgraph& subgraph) {
    return std::ranges::any_of(subgraph.tensors,
                               [](const TensorInfo& info) { return IsFloat(info.tensor.type); });
  });
}

Status WriteReproducer(const std::string& folder, const Reproducer& reproducer,
                       const Tolerance& tolerance) {
  RETURN_IF_ERROR(CreateFolder(folder));
  const std::string model = folder + "/model.tflite";
  RETURN_IF_ERROR(WriteModel(model, reproducer.faulty.graph));
  ASSIGN_OR_RETURN(const Target target, Target::Open(model, {}));
  SpecWriter spec(folder + "/model.spec", target, tolerance);
  for (size_t i = 0; i < reproducer.expected.size(); ++i) {
    spec.Add(i == 0, reproducer.faulty.inputs[i], reproducer.expected[i]);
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
      ASSIGN_OR_RETURN(auto outputs, Outputs(run));
      auto& [expected, actual] = outputs;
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
      if (failed) failures_.push_back(index);
      if (forgives_rounding()) {
        expected_.push_back(std::move(expected));
        actual_.push_back(std::move(actual));
      }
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

  // The first run on the interpreter of `run`.
  size_t StartOf(size_t run) const {
    while (!runs_[run].fresh) --run;
    return run;
  }

  // The inputs of that interpreter's runs, up to `last`.
  std::vector<Arrays> InputsUpTo(size_t last) const {
    std::vector<Arrays> inputs;
    for (size_t run = StartOf(last); run <= last; ++run) inputs.push_back(runs_[run].inputs);
    return inputs;
  }

  // Limits that the user chose hold as they are.
  bool forgives_rounding() const {
    const Tolerance& limits = options_.tolerance;
    return options_.locate && limits.rule == Tolerance::Rule::kByType && !limits.absolute &&
           !limits.relative && !limits.steps && reference_.runs_any_model() &&
           subject_.runs_any_model() && HasFloats(model_.model.graph());
  }

  bool OnlyRoundsUpTo(size_t last, RoundingCheck& rounding) {
    const Cutter cutter(model_.model.graph(), model_.entry.subgraph);
    const Traces inputs = TracesOf(cutter.subgraph().inputs, InputsUpTo(last));
    const auto explains = [&](Party& party, std::span<const Arrays> outputs) {
      return rounding.ExplainsRuns(
          party.side(), cutter, inputs,
          TracesOf(cutter.subgraph().outputs, outputs.subspan(StartOf(last), inputs.size())));
    };
    return explains(subject_, actual_) && explains(reference_, expected_);
  }

  // The first failed run of the first interpreter on which the sides did more than round.
  std::optional<size_t> FirstFault(RoundingCheck* rounding) {
    for (size_t first = 0, last = 0; first < failures_.size(); first = ++last) {
      const size_t start = StartOf(failures_[first]);
      while (last + 1 < failures_.size() && StartOf(failures_[last + 1]) == start) ++last;
      if (rounding == nullptr) return failures_[first];
      if (OnlyRoundsUpTo(failures_[last], *rounding)) continue;
      const auto is_fault = [&](size_t n) -> Result<bool> {
        return !OnlyRoundsUpTo(failures_[first + n - 1], *rounding);
      };
      return failures_[first + *Least(last + 1 - first, is_fault) - 1];
    }
    return std::nullopt;
  }

  static Contender ContenderOf(Party& party) {
    return {party.side(), party.target().model.graph(), party.target().entry.subgraph,
            party.InputTensors()};
  }

  Status FindCause() {
    ASSIGN_OR_RETURN(Side kernels, Side::Open("reference", options_.sides));
    RoundingCheck check(kernels);
    RoundingCheck* const rounding = forgives_rounding() ? &check : nullptr;
    const std::optional<size_t> fault = FirstFault(rounding);
    const bool both_run_cuts = reference_.runs_cuts() && subject_.runs_cuts();
    if (!both_run_cuts) {
      if (!fault || (!reference_.runs_cuts() && !subject_.runs_cuts())) return {};
      const bool opaque_subject = !subject_.runs_cuts();
      report_.notes.push_back((opaque_subject ? options_.subject : options_.reference) +
                              " has no nodes, so the reference kernels stand in for it by layer.");
      ASSIGN_OR_RETURN((opaque_subject ? subject_ : reference_),
                       Party::Open("reference", model_, options_));
    }
    // Between nodes, a test driver's generous limits would hide the cause.
    Tolerance tolerance = options_.tolerance;
    tolerance.rule = Tolerance::Rule::kByType;
    // Without a fault, nodes are still checked, up to the first run that follows another.
    const size_t second = std::ranges::find(runs_, false, &SpecRun::fresh) - runs_.begin();
    Result<Findings> findings =
        Locate(ContenderOf(reference_), ContenderOf(subject_),
               InputsUpTo(fault.value_or(std::min(second, runs_.size() - 1))),
               {kernels, rounding, tolerance, fault.has_value(), !options_.reproducer.empty()});
    if (!findings.ok()) {
      report_.notes.push_back("The nodes could not be checked: " +
                              std::string(findings.status().message()));
      return {};
    }
    report_.layers = std::move(findings->layers);
    report_.first_divergence = std::move(findings->divergence);
    report_.only_rounding =
        !fault && !report_.first_divergence && (!failures_.empty() || findings->excused);
    if (report_.only_rounding && check.amplifier()) {
      report_.notes.push_back("Rounding grows past the tolerance at " + Named(*check.amplifier()) +
                              ".");
    }
    if (fault && !report_.first_divergence) {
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
  std::vector<size_t> failures_;  // The runs whose outputs differ.
  // The outputs of each run, if rounding may explain them.
  std::vector<Arrays> expected_;
  std::vector<Arrays> actual_;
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
