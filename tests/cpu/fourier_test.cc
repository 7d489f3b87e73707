#include <gtest/gtest.h>

#include <limits>
#include <span>
#include <vector>

#include "cpu/differential.h"

namespace darter::test {
namespace {

TEST(CpuFourier, SpectrogramsOfCroppedAndPaddedRows) {
  ForSeeds(60, [](Trial& t) {
    const int32_t length = 1 << t.Int(1, 10);
    const int32_t frames =
        t.Input(DType::kFloat32, {t.Int(1, 40), 1, t.OneOf({length, t.Int(1, 2 * length)})});
    const int32_t bins =
        t.Apply(OpCode::kRfft2D, {frames, t.Ints({2}, {1, length})}, t.Result(DType::kComplex64));
    for (const OpCode part : {OpCode::kReal, OpCode::kImag}) {
      t.graph.Output(t.Apply(part, {bins}, t.Result(DType::kFloat32)));
    }
    t.ExpectAgreement(t.Apply(OpCode::kComplexAbs, {bins}, t.Result(DType::kFloat32)),
                      OpCode::kRfft2D, 2e-7F);
  });
}

TEST(CpuFourier, MagnitudesOfExtremeNumbers) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  const std::vector<float> parts = {0x3p100F, -0x4p100F, 0x3p-140F, 0x4p-140F, kNan,  -kInfinity,
                                    kNan,     1,         0,         0,         3e38F, 3e38F};
  Trial t(0);
  const int32_t numbers = t.Input(DType::kComplex64, {6}, std::as_bytes(std::span(parts)));
  t.ExpectAgreement(t.Apply(OpCode::kComplexAbs, {numbers}, t.Result(DType::kFloat32)),
                    OpCode::kComplexAbs, 0);
}

}  // namespace
}  // namespace darter::test
