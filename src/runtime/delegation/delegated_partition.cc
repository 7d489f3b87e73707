#include "runtime/delegation/delegated_partition.h"

#include <algorithm>

#include "base/check.h"
#include "darter/packed_views.h"
#include "exec/node_context.h"
#include "format/context.h"
#include "ops/operands.h"
#include "runtime/delegation/agreement.h"
#include "runtime/delegation/cpu_twin.h"
#include "runtime/delegation/delegation.h"

namespace darter {
namespace {

constexpr size_t kMaxListedNodes = 8;

}  // namespace

DelegatedPartition::DelegatedPartition(Delegation& delegation, const Delegate& delegate,
                                       int32_t subgraph, Partition partition,
                                       std::shared_ptr<const void> offered, Traits traits)
    : delegation_(delegation),
      delegate_(delegate),
      subgraph_(subgraph),
      offered_(std::move(offered)),
      partition_(std::move(partition)),
      traits_(traits),
      op_{.custom_name = delegate.name(),
          .inputs = {0, Arity::kAny},
          .outputs = {0, Arity::kAny},
          .traits = {OpTrait::kSizedInEval, OpTrait::kSideEffects},
          .prepare = [](OpContext& node) { return Of(node).Prepare(node); },
          .eval = [](OpContext& node) { return Of(node).Run(node); }},
      node_{.custom_name = delegate.name(),
            .inputs = partition_.inputs,
            .outputs = partition_.outputs,
            .custom_options = {reinterpret_cast<const uint8_t*>(&self_), sizeof(void*)}} {
  for (int i = 0; i < std::ssize(partition_.inputs); ++i) {
    const TensorInfo& input = info(partition_.inputs[i]);
    input_shapes_.push_back(input.tensor.shape);
    if (input.is_variable) variables_.push_back({i, {}});
  }
}

DelegatedPartition::~DelegatedPartition() = default;

DelegatedPartition& DelegatedPartition::Of(const OpContext& node) {
  return **reinterpret_cast<DelegatedPartition* const*>(node.custom_options().data());
}

Status DelegatedPartition::Compile(const Offer::Compiler& compile) {
  ASSIGN_OR_RETURN(kernel_, compile(partition_));
  REQUIRE(kernel_, "it gave no kernel");
  return {};
}

Status DelegatedPartition::About(const Status& fault) const {
  if (fault.ok() || fault.code() == StatusCode::kCancelled) return fault;
  const std::span<const int32_t> nodes = partition_.nodes;
  const std::span<const int32_t> listed = nodes.first(std::min(nodes.size(), kMaxListedNodes));
  const std::string more = listed.size() < nodes.size()
                               ? " and " + std::to_string(nodes.size() - listed.size()) + " more"
                               : "";
  return AtSubgraph(subgraph_, Fail(fault.code(), "delegate '{}' on nodes {}{}: {}",
                                    delegate_.name(), listed, more, fault.message()));
}

bool DelegatedPartition::SurvivesFailure(const Status& fault) const {
  return delegation_.options().fallback && traits_.runs_on_cpu &&
         fault.code() != StatusCode::kCancelled;
}

bool DelegatedPartition::HasShapes(const OpContext& node) const {
  for (int i = 0; i < node.num_inputs(); ++i) {
    if (node.input(i).shape != input_shapes_[i]) return false;
  }
  return true;
}

Status DelegatedPartition::PrepareKernel(OpContext& node) {
  if (!is_prepared_ || !HasShapes(node)) {
    is_prepared_ = false;
    std::vector<Tensor*> inputs;
    for (int i = 0; i < node.num_inputs(); ++i) {
      inputs.push_back(&node.variable(i));
      input_shapes_[i] = node.input(i).shape;
    }
    output_shapes_.assign(node.num_outputs(), std::nullopt);
    for (int i = 0; delegate_.has_static_shapes() && i < node.num_outputs(); ++i) {
      output_shapes_[i] = info(partition_.outputs[i]).tensor.shape;
    }
    RETURN_IF_ERROR(kernel_->Prepare(inputs, output_shapes_));
    is_prepared_ = true;
  }
  for (int i = 0; i < node.num_outputs(); ++i) {
    const std::optional<Shape>& shape = output_shapes_[i];
    if (shape && !HasVariableSize(node.output(i).type)) RETURN_IF_ERROR(node.SetShape(i, *shape));
  }
  return {};
}

Status DelegatedPartition::Prepare(OpContext& node) {
  if (!has_kernel() || (delegate_.has_static_shapes() && !HasShapes(node))) return {};
  Status status = PrepareKernel(node);
  if (status.ok() || !SurvivesFailure(status)) return status;
  delegation_.HandBack(*this, status);
  return {};
}

Status DelegatedPartition::RunKernel(OpContext& node) {
  RETURN_IF_ERROR(kernel_->Run(node));
  for (int i = 0; i < node.num_outputs(); ++i) {
    const Tensor& output = node.output(i);
    REQUIRE(output.data, "it gave output {} no shape", i);
    if (output.type == DType::kString) {
      RETURN_IF_ERROR(StringsView::Check(output.raw(), output.elements()));
    }
  }
  return {};
}

Status DelegatedPartition::Run(OpContext& node) {
  if (has_kernel() && delegate_.has_static_shapes() && !HasShapes(node)) {
    Status fault = Unsupported("its shapes are static, and those of its inputs changed in a run");
    if (!traits_.runs_on_cpu) return fault;
    delegation_.HandBack(*this, fault);
  }
  RETURN_IF_ERROR(Prepare(node));
  const DelegationOptions& options = delegation_.options();
  const bool check = options.check && traits_.runs_on_cpu && !was_checked_;
  if (check || options.fallback || !has_kernel()) SaveVariables(node);
  if (has_kernel()) {
    Status status = RunKernel(node);
    if (status.ok() && check) {
      RETURN_IF_ERROR(RunTwin(node));
      was_checked_ = true;
      if (const Status difference = CompareWithTwin(node); !difference.ok()) {
        delegation_.HandBack(*this, difference);
        return CopyFromTwin(node);
      }
      twin_.reset();
    }
    if (status.ok() || !SurvivesFailure(status)) return status;
    // A kernel that was interrupted may fail with any status.
    RETURN_IF_ERROR(delegation_.CheckCancelled());
    delegation_.FallBack(*this, status);
  }
  RETURN_IF_ERROR(RunTwin(node));
  return CopyFromTwin(node);
}

void DelegatedPartition::SaveVariables(const OpContext& node) {
  for (auto& [position, bytes] : variables_) {
    const std::span<const std::byte> now = node.input(position).raw();
    bytes.assign(now.begin(), now.end());
  }
}

Status DelegatedPartition::RunTwin(const OpContext& node) {
  if (twin_ == nullptr) {
    ASSIGN_OR_RETURN(CpuTwin twin, CpuTwin::Create(delegation_.graph(), subgraph_, partition_,
                                                   delegation_.interpreter_options()));
    twin_ = std::make_unique<CpuTwin>(std::move(twin));
  }
  std::vector<Tensor> inputs(node.num_inputs());
  for (int i = 0; i < node.num_inputs(); ++i) inputs[i] = node.input(i);
  for (auto& [position, bytes] : variables_) inputs[position].data = bytes.data();
  const Status status = twin_->Run(inputs);
  if (status.ok()) return {};
  return Fail(status.code(), "on the CPU, counting from the first of them: {}", status.message());
}

Status DelegatedPartition::CompareWithTwin(const OpContext& node) const {
  const auto compare = [&](int32_t index, const Tensor& delegated, const Tensor& on_cpu) {
    return AtTensor(index, info(index),
                    CheckAgreement(delegated, on_cpu, delegation_.options().check_tolerance));
  };
  for (int i = 0; i < node.num_outputs(); ++i) {
    RETURN_IF_ERROR(compare(partition_.outputs[i], node.output(i), twin_->output(i)));
  }
  for (const SavedVariable& variable : variables_) {
    const int i = variable.position;
    RETURN_IF_ERROR(compare(partition_.inputs[i], node.input(i), twin_->variable(i)));
  }
  return {};
}

Status DelegatedPartition::CopyFromTwin(OpContext& node) const {
  for (int i = 0; i < node.num_outputs(); ++i) {
    const Tensor& result = twin_->output(i);
    RETURN_IF_ERROR(node.SetShapeAndBytes(i, result.shape, result.bytes));
    ops::CopyBytes(node.output(i).data, result.data, result.bytes);
  }
  for (const SavedVariable& variable : variables_) {
    const Tensor& result = twin_->variable(variable.position);
    ops::CopyBytes(node.variable(variable.position).data, result.data, result.bytes);
  }
  return {};
}

}  // namespace darter
