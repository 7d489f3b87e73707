#include "runtime/delegation/agreement.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "base/check.h"

namespace darter {
namespace {

template <typename T>
Status CheckReals(const Tensor& delegated, const Tensor& on_cpu, double tolerance) {
  const auto at = [](const Tensor& tensor, size_t i) {
    using Real = std::conditional_t<std::is_class_v<T>, float, double>;
    return static_cast<double>(static_cast<Real>(static_cast<const T*>(tensor.data)[i]));
  };
  const size_t count = on_cpu.bytes / sizeof(T);
  double largest = 0;
  for (size_t i = 0; i < count; ++i) {
    const double size = std::abs(at(on_cpu, i) - on_cpu.quantization.zero_point());
    if (std::isfinite(size)) largest = std::max(largest, size);
  }
  const double allowed = std::max(tolerance * largest, std::is_integral_v<T> ? 1.0 : 0.0);
  for (size_t i = 0; i < count; ++i) {
    const double theirs = at(delegated, i);
    const double ours = at(on_cpu, i);
    REQUIRE(theirs == ours || std::abs(theirs - ours) <= allowed ||
                (std::isnan(theirs) && std::isnan(ours)),
            "value {} is {}, but {} on the CPU", i, theirs, ours);
  }
  return {};
}

}  // namespace

Status CheckAgreement(const Tensor& delegated, const Tensor& on_cpu, double tolerance) {
  REQUIRE(delegated.shape == on_cpu.shape, "its shape is {}, but {} on the CPU", delegated.shape,
          on_cpu.shape);
  const auto check = [&]<typename T>(T) { return CheckReals<T>(delegated, on_cpu, tolerance); };
  using enum DType;
  const DType type = on_cpu.type;
  if (type == kFloat32 || type == kComplex64) return check(float());
  if (type == kFloat64 || type == kComplex128) return check(double());
  if (type == kFloat16) return check(Float16());
  if (type == kBFloat16) return check(BFloat16());
  if (!on_cpu.quantization.empty()) {
    if (type == kInt8) return check(int8_t());
    if (type == kUInt8) return check(uint8_t());
    if (type == kInt16) return check(int16_t());
  }
  REQUIRE(std::ranges::equal(delegated.raw(), on_cpu.raw()), "its values are not the CPU's");
  return {};
}

}  // namespace darter
