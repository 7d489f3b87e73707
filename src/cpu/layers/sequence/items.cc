#include "cpu/layers/sequence/items.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/check.h"
#include "cpu/schedule/flush_denormals.h"
#include "stage/fence.h"

namespace darter::cpu {
namespace {

constexpr double kWorthAThread = 8000;  // In cycles.

class ItemsKernel final : public Kernel {
 public:
  ItemsKernel(Target& target, Items items, int tasks, bool multiplies_floats)
      : target_(target),
        items_(std::move(items)),
        tasks_(tasks),
        multiplies_floats_(multiplies_floats) {}

  Status Run(std::byte* /*scratch*/) override {
    target_.pool.Run(tasks_, [this](int task) {
      std::optional<FlushDenormals> flush;
      if (multiplies_floats_) flush.emplace();
      Fence fence(target_.scratch[task]);
      fence.Open(0, items_.scratch_bytes, kReadableSlack);
      items_.run(items_.count * task / tasks_, items_.count * (task + 1) / tasks_,
                 target_.scratch[task].data());
    });
    return {};
  }

 private:
  Target& target_;
  Items items_;
  int tasks_;
  bool multiplies_floats_;
};

}  // namespace

Status EmitItems(Lowering& lowering, Step step, Items items) {
  Target& target = lowering.target();
  const auto most = static_cast<double>(std::min<int64_t>(target.pool.threads(), items.count));
  const auto tasks = static_cast<int>(std::clamp(items.cycles / kWorthAThread, 1.0, most));
  RETURN_IF_ERROR(target.Reserve(tasks, items.scratch_bytes + kReadableSlack));
  std::ranges::sort(step.model_nodes);
  step.node = nullptr;
  step.scratch_bytes = 0;
  step.kernel = std::make_unique<ItemsKernel>(target, std::move(items), tasks,
                                              step.multiply_adds > 0 && !step.integer);
  lowering.Emit(std::move(step));
  return {};
}

}  // namespace darter::cpu
