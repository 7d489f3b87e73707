#include <algorithm>
#include <chrono>

#include "base/check.h"
#include "cpu/kernels/gemm.h"
#include "darter/cpu.h"

namespace darter {
namespace {

double MultiplyAddsPerSecond(const cpu::GemmKernels::Set& set) {
  double best = 0;
  for (int attempt = 0; attempt < 50; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    const int64_t multiply_adds = set.spin(100'000);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    best = std::max(best, static_cast<double>(multiply_adds) / elapsed.count());
  }
  return best;
}

}  // namespace

Result<PeakRates> MeasurePeakRates(std::string_view isa) {
  ASSIGN_OR_RETURN(const cpu::Isa level, cpu::ChooseIsa(isa));
  const cpu::GemmKernels& kernels = cpu::GemmKernelsAt(level);
  return PeakRates{.float32 = MultiplyAddsPerSecond(kernels.of(cpu::Form::kFloat)),
                   .int8 = MultiplyAddsPerSecond(kernels.of(kernels.byte_form))};
}

}  // namespace darter
