#include "cpu/compiler.h"

#include "darter/cpu.h"

namespace darter {
std::vector<std::string_view> AvailableIsas() { return {"reference"}; }
Result<PeakRates> MeasurePeakRates(std::string_view /*isa*/) {
  return Status(StatusCode::kUnsupported, "this build has no SIMD kernels");
}
}  // namespace darter

namespace darter::cpu {

class WeightCache {};
struct Target {};
std::shared_ptr<WeightCache> NewWeightCache() { return std::make_shared<WeightCache>(); }

Result<std::unique_ptr<Compiler>> Compiler::Create(std::string_view /*isa*/, int /*threads*/,
                                                   std::shared_ptr<WeightCache> /*weights*/) {
  return std::unique_ptr<Compiler>(new Compiler(std::make_unique<Target>()));
}
Compiler::Compiler(std::unique_ptr<Target> target) : target_(std::move(target)) {}
Compiler::~Compiler() = default;
std::string_view Compiler::isa() const { return "reference"; }

Result<std::vector<Step>> Compiler::Compile(Stage& stage) {
  std::vector<Step> steps;
  for (const StageNode& node : stage.nodes) steps.push_back(ReferenceStep(stage, node));
  return steps;
}

}  // namespace darter::cpu
