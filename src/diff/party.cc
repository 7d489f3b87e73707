#include "diff/party.h"

#include <utility>

#include "base/check.h"
#include "diff/locate/match.h"

namespace darter::diff {
namespace {

Status Rename(std::vector<std::string>& names, const std::vector<std::string>& given) {
  REQUIRE(given.empty() || given.size() == names.size(),
          "{} TensorFlow names were given for {} ports", given.size(), names.size());
  if (!given.empty()) names = given;
  return {};
}

}  // namespace

Result<Party> Party::Open(const std::string& name, const Target& model, const Options& options) {
  ASSIGN_OR_RETURN(const SideKind kind, KindOf(name));
  ASSIGN_OR_RETURN(Target target,
                   kind == SideKind::kModel ? Target::Open(name, options.signature) : model);
  Party party(kind, std::move(target));
  const EntryPoint& own = party.target_.entry;
  REQUIRE(own.inputs.size() == model.entry.inputs.size() &&
              own.outputs.size() == model.entry.outputs.size(),
          "{} has {} inputs and {} outputs, but {} has {} and {}", name, own.inputs.size(),
          own.outputs.size(), options.model, model.entry.inputs.size(), model.entry.outputs.size());
  party.input_order_ = MatchPorts(model.entry.inputs, own.inputs);
  party.output_order_ = MatchPorts(model.entry.outputs, own.outputs);
  if (kind == SideKind::kSpec) {
    ASSIGN_OR_RETURN(party.scripts_, ReadSpec(name, options.model, options.signature));
    for (const Script& script : party.scripts_) {
      REQUIRE(script.target.entry.subgraph == own.subgraph,
              "{} is for the signature '{}', which must be chosen", name,
              script.target.program.signature);
    }
    return party;
  }
  if (kind == SideKind::kFrozenGraph) party.target_.UseTensorNames();
  if (!party.runs_cuts()) {
    RETURN_IF_ERROR(Rename(party.target_.program.inputs, options.tensorflow_inputs));
    RETURN_IF_ERROR(Rename(party.target_.program.outputs, options.tensorflow_outputs));
  }
  ASSIGN_OR_RETURN(party.side_, Side::Open(name, options.sides));
  return party;
}

std::vector<int32_t> Party::InputTensors() const {
  const Subgraph& subgraph = target_.model.graph().subgraphs[target_.entry.subgraph];
  std::vector<int32_t> tensors;
  tensors.reserve(input_order_.size());
  for (const size_t position : input_order_) tensors.push_back(subgraph.inputs[position]);
  return tensors;
}

Result<Arrays> Party::Run(const SpecRun& run) {
  if (run.fresh) RETURN_IF_ERROR(side_->Load(target_));
  Arrays inputs(run.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) inputs[input_order_[i]] = run.inputs[i];
  ASSIGN_OR_RETURN(Arrays own, side_->Invoke(target_, inputs));
  Arrays outputs;
  for (const size_t position : output_order_) outputs.push_back(std::move(own[position]));
  return outputs;
}

}  // namespace darter::diff
