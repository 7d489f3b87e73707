#include <gtest/gtest.h>

#include <limits>
#include <span>
#include <vector>

#include "cpu/differential.h"

namespace darter::test {
namespace {

int32_t Length(Trial& t, int most_twos) {
  return (1 << t.Int(0, most_twos)) * t.OneOf({1, 1, 1, 3, 5, 9, 15, 25});
}

struct Transform {
  int32_t lengths;
  Shape given;  // Cropped, padded or neither.
};

Transform AnyTransform(Trial& t) {
  const int32_t height = t.Chance() ? 1 : Length(t, 2);
  const int32_t width = 2 * Length(t, height > 1 ? 2 : 6);
  return {t.Ints({2}, {height, width}),
          {t.Int(1, height > 1 ? 3 : 20), t.OneOf({height, height, t.Int(1, 2 * height)}),
           t.OneOf({width, t.Int(1, 2 * width)})}};
}

TEST(CpuFourier, SpectraOfCroppedAndPaddedMatrices) {
  ForSeeds(60, [](Trial& t) {
    const auto [lengths, given] = AnyTransform(t);
    const int32_t bins = t.Apply(OpCode::kRfft2D, {t.Input(DType::kFloat32, given), lengths},
                                 t.Result(DType::kComplex64));
    for (const OpCode part : {OpCode::kReal, OpCode::kImag}) {
      t.graph.Output(t.Apply(part, {bins}, t.Result(DType::kFloat32)));
    }
    t.ExpectAgreement(t.Apply(OpCode::kComplexAbs, {bins}, t.Result(DType::kFloat32)),
                      OpCode::kRfft2D, 2e-7F);
  });
}

TEST(CpuFourier, Inverses) {
  ForSeeds(60, [](Trial& t) {
    const auto [lengths, given] = AnyTransform(t);
    std::vector<float> parts(2 * given.elements());
    for (float& part : parts) part = t.Real(-200, 200);
    const std::vector inputs = {t.Input(DType::kComplex64, given, std::as_bytes(std::span(parts))),
                                lengths};
    const int32_t output = t.Result(DType::kFloat32);
    t.graph.AddNode({.custom_name = "IRFFT2D", .inputs = inputs, .outputs = {&output, 1}});
    t.ExpectAgreement(output, OpCode::kCustom, 2e-7F);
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
