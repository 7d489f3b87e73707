#include "cpu/compiler.h"

#include <algorithm>
#include <iterator>
#include <span>

#include "base/check.h"
#include "cpu/layers/lowering.h"
#include "cpu/passes/passes.h"
#include "cpu/schedule/partition.h"
#include "cpu/target.h"

namespace darter::cpu {
namespace {

// For each value, the last of `work` that reads it.
std::vector<size_t> LastReaders(const Stage& stage, std::span<const Lowered> work) {
  std::vector<size_t> last(stage.values.size());
  for (size_t i = 0; i < work.size(); ++i) {
    for (const ValueId id : work[i].step.reads) last[id] = i;
    if (work[i].layer == nullptr) continue;
    for (const Layer::Operand& input : work[i].layer->inputs) last[input.value] = i;
  }
  return last;
}

}  // namespace

Result<std::unique_ptr<Compiler>> Compiler::Create(std::string_view isa, int threads,
                                                   std::shared_ptr<WeightCache> weights) {
  ASSIGN_OR_RETURN(const Isa level, ChooseIsa(isa));
  std::unique_ptr<Target> target(
      new Target{level, ThreadPool(std::max(threads, 1)), std::move(weights)});
  return std::unique_ptr<Compiler>(new Compiler(std::move(target)));
}

Compiler::Compiler(std::unique_ptr<Target> target) : target_(std::move(target)) {}
Compiler::~Compiler() = default;

std::string_view Compiler::isa() const { return Name(target_->isa); }

size_t Compiler::scratch_bytes() const {
  size_t bytes = 0;
  for (const Buffer& buffer : target_->scratch) bytes += buffer.size();
  return bytes;
}

Result<std::vector<Step>> Compiler::Compile(Stage& stage) {
  RETURN_IF_ERROR(FoldFloat16(stage));
  RETURN_IF_ERROR(CancelTransposes(stage));
  RETURN_IF_ERROR(DilateInsteadOfBatching(stage));
  RETURN_IF_ERROR(FoldNarrowImages(stage));
  RETURN_IF_ERROR(ConvolveBeforeResizing(stage));
  RETURN_IF_ERROR(QuantizeBeforeMoving(stage));
  ASSIGN_OR_RETURN(std::vector<Lowered> work, Lowering::Lower(stage, *target_));
  target_->weights->Trim();
  const std::vector<size_t> last_readers = LastReaders(stage, work);

  std::vector<Step> steps;
  for (size_t next = 0; next < work.size();) {
    if (work[next].layer == nullptr) {
      steps.push_back(std::move(work[next++].step));
      continue;
    }
    std::vector<LayerPtr> layers;
    for (; next < work.size() && work[next].layer != nullptr; ++next) {
      layers.push_back(std::move(work[next].layer));
    }
    std::vector<bool> escapes;
    for (const LayerPtr& layer : layers) {
      const ValueId id = layer->output.value;
      escapes.push_back(stage.values[id].is_output || last_readers[id] >= next);
    }
    auto first = std::make_move_iterator(layers.begin());
    for (const ChainChoice& chain : Partition(layers, escapes, target_->pool.threads())) {
      const auto last = first + static_cast<ptrdiff_t>(chain.length);
      ASSIGN_OR_RETURN(steps.emplace_back(),
                       ChainStep(stage, {first, last}, chain.split, *target_));
      first = last;
    }
  }
  return steps;
}

}  // namespace darter::cpu
