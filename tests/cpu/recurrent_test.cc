#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <vector>

#include "cpu/differential.h"
#include "cpu/kernels/gates.h"
#include "darter/cpu.h"
#include "ops/elementwise/fixed_math.h"

namespace darter::test {
namespace {

using enum DType;

// A last bit can move a state to the next of its 127 steps, which weights below one then scale.
constexpr float kOneDynamicStep = 1.0F / 127;

int32_t Extent(Trial& t) { return t.Chance() ? t.Int(1, 12) : t.Int(1, 80); }

int32_t Weights(Trial& t, DType type, int32_t rows, int32_t columns) {
  const int32_t weights = t.Constant(type, {rows, columns}, 0.7F / std::sqrt(1.0F * columns));
  if (type == kFloat32) return weights;
  return t.graph.Quantize(weights, t.graph.info(weights).tensor.quantization.scale());
}

int32_t Shorts(Trial& t, int32_t count) { return t.Constant(kInt16, {count}, 1); }

struct LstmForm {
  DType input;
  DType weights;
};

void CheckLstm(Trial& t, LstmForm form) {
  const bool integer = form.input == kInt8;
  const bool sequence = t.Int(0, 3) != 0;
  const bool time_major = t.Chance();
  const bool peepholes = t.Chance();
  const bool norms = t.Chance();
  const bool projects = t.Chance();
  const int32_t batches = t.Int(1, 3);
  const int32_t steps = t.Int(1, 6);
  const int32_t features = Extent(t);
  const int32_t units = Extent(t) + (norms ? 7 : 0);
  const int32_t width = projects ? Extent(t) : units;
  const auto bias = [&](int32_t count) { return t.Constant(integer ? kInt32 : kFloat32, {count}); };
  const auto vector = [&] { return integer ? Shorts(t, units) : t.Constant(kFloat32, {units}, 1); };

  std::vector<int32_t> inputs(24, kOmitted);
  inputs[0] = t.Input(form.input, !sequence    ? Shape{batches, features}
                                  : time_major ? Shape{steps, batches, features}
                                               : Shape{batches, steps, features});
  for (int gate = t.Int(0, 1); gate < 4; ++gate) {
    inputs[1 + gate] = Weights(t, form.weights, units, features);
    inputs[5 + gate] = Weights(t, form.weights, units, width);
    if (peepholes && gate != 2) inputs[9 + std::min(gate, 2)] = vector();
    inputs[12 + gate] = bias(units);
    if (norms) inputs[20 + gate] = vector();
  }
  if (projects) inputs[16] = Weights(t, form.weights, width, units);
  if (projects && t.Chance()) inputs[17] = bias(width);
  inputs[18] = t.graph.Variable(form.input, {batches, width});
  inputs[19] = t.graph.Variable(integer ? kInt16 : kFloat32, {batches, units});
  const int32_t output = t.graph.Value(form.input);
  std::vector<int32_t> intermediates;
  if (integer) {
    const int32_t zero_point = t.Int(-20, 20);
    for (const int32_t state : {inputs[18], output}) t.graph.Quantize(state, 0.01F, zero_point);
    t.graph.Quantize(inputs[19], std::ldexp(1.0F, t.Int(-15, -9)));
    for (int i = 0; i < 4; ++i) intermediates.push_back(t.Result(kInt16, 4));
    intermediates.push_back(t.graph.Quantize(t.graph.Value(kInt8), 0.008F, zero_point));
  }
  const Activation activation = integer || t.Chance() ? Activation::kTanh : Activation::kRelu6;
  const float clip = t.OneOf({0.0F, 0.8F});
  const bool asymmetric = t.Chance();
  const OpCode code = sequence ? OpCode::kUnidirectionalSequenceLstm : OpCode::kLstm;
  t.graph.AddNode(
      {.code = code,
       .inputs = inputs,
       .outputs = {&output, 1},
       .intermediates = intermediates,
       .options = sequence ? Options(UnidirectionalSequenceLstmOptions{activation, clip, clip,
                                                                       time_major, asymmetric})
                           : LstmOptions{activation, clip, clip, LstmKernel::kFull, asymmetric}});
  t.ExpectAgreement(output, code, form.input == form.weights ? 1e-5F : kOneDynamicStep);
}

TEST(CpuLstm, Float) {
  ForSeeds(40, [](Trial& t) { CheckLstm(t, {kFloat32, kFloat32}); });
}

TEST(CpuLstm, DynamicRange) {
  ForSeeds(40, [](Trial& t) { CheckLstm(t, {kFloat32, kInt8}); });
}

TEST(CpuLstm, Integer) {
  ForSeeds(80, [](Trial& t) { CheckLstm(t, {kInt8, kInt8}); });
}

TEST(CpuLstm, FixedPointCurvesAreExactForEveryInput) {
  std::vector<int16_t> all(1 << 16);
  std::iota(all.begin(), all.end(), int16_t{INT16_MIN});
  for (const std::string_view isa : AvailableIsas()) {
    const cpu::GateKernels& kernels = cpu::GateKernelsAt(*cpu::ChooseIsa(isa));
    for (int bits = 0; bits <= 6; ++bits) {
      std::vector<int16_t> tanh = all;
      std::vector<int16_t> logistic = all;
      kernels.tanh_q15(bits, tanh.data(), all.size());
      kernels.logistic_q15(bits, logistic.data(), all.size());
      for (size_t i = 0; i < all.size(); ++i) {
        if (tanh[i] != ops::TanhQ15(all[i], bits) ||
            (bits > 0 && logistic[i] != ops::LogisticQ15(all[i], bits))) {
          FAIL() << all[i] << " with " << bits << " integer bits, at " << isa;
        }
      }
    }
  }
}

TEST(CpuLstm, SpelledOut) {
  ForSeeds(40, [](Trial& t) {
    const Shape shape = {t.Int(1, 4), t.Int(8, 70)};
    const int axis = t.Int(0, 1);
    Shape joined = shape;
    joined[axis] *= 4;
    std::vector<int32_t> gates(4);
    for (int32_t& gate : gates) gate = t.Result(kFloat32);
    t.graph.AddNode(OpCode::kSplit,
                    {t.Ints({}, {axis}), t.Input(kFloat32, joined, t.OneOf({2.0F, 200.0F}))}, gates,
                    SplitOptions{4});
    const auto either_way = [&](OpCode code, int32_t a, int32_t b) {
      return t.graph.Apply(code, t.Chance() ? std::vector{a, b} : std::vector{b, a});
    };
    const auto gated = [&](int32_t gate, int32_t value) {
      return either_way(OpCode::kMul, t.graph.Apply(OpCode::kLogistic, {gate}), value);
    };
    const int32_t kept = gated(gates[1], t.Input(kFloat32, shape));
    const int32_t added = gated(gates[0], t.graph.Apply(OpCode::kTanh, {gates[2]}));
    const int32_t cell = either_way(OpCode::kAdd, kept, added);
    t.graph.Output(t.OneOf({cell, cell, cell, kept, added}));
    t.ExpectAgreement(gated(gates[3], t.graph.Apply(OpCode::kTanh, {cell})),
                      axis == 1 ? OpCode::kMul : OpCode::kLogistic);
  });
}

TEST(CpuRnn, BothWays) {
  ForSeeds(40, [](Trial& t) {
    const DType type = t.OneOf({kFloat32, kInt8});
    const BidirectionalSequenceRnnOptions options{
        t.Chance(), t.OneOf({Activation::kTanh, Activation::kReluN1To1}), true, t.Chance()};
    const Shape shape = {t.Int(1, 4), t.Int(1, 4), Extent(t)};
    const int aux = t.Int(0, 2);  // None, as the backward input, or with weights.
    std::vector<int32_t> inputs(12, kOmitted);
    inputs[0] = t.Input(kFloat32, shape);
    if (aux > 0) inputs[9] = t.Input(kFloat32, shape);
    for (const int direction : {0, 1}) {
      const int32_t units = Extent(t);
      inputs[1 + 4 * direction] = Weights(t, type, units, shape[2]);
      inputs[2 + 4 * direction] = Weights(t, type, units, units);
      inputs[3 + 4 * direction] = t.Constant(kFloat32, {units});
      inputs[4 + 4 * direction] =
          t.graph.Variable(kFloat32, {shape[options.time_major ? 1 : 0], units});
      if (aux > 1) inputs[10 + direction] = Weights(t, type, units, shape[2]);
    }
    constexpr OpCode kCode = OpCode::kBidirectionalSequenceRnn;
    t.ExpectAgreement(t.graph.Apply(kCode, inputs, options), kCode,
                      type == kFloat32 ? 1e-5F : kOneDynamicStep);
  });
}

TEST(CpuSvdf, EveryForm) {
  ForSeeds(40, [](Trial& t) {
    const DType type = t.OneOf({kFloat32, kInt8});
    const DType weights = t.OneOf({type, kInt8});
    const DType state = type == kInt8 ? t.OneOf({kInt8, kInt16}) : kFloat32;
    const int32_t rank = t.Int(1, 2);
    const int32_t units = Extent(t);
    const int32_t memory = t.Int(1, 20);
    const Shape shape = {t.Int(1, 2), Extent(t)};
    std::vector inputs = {t.Input(type, shape), Weights(t, weights, units * rank, shape[1]),
                          Weights(t, type == kInt8 ? state : weights, units * rank, memory),
                          t.Constant(type == kInt8 ? kInt32 : kFloat32, {units}),
                          t.graph.Variable(state, {shape[0], units * rank * memory})};
    if (type == kInt8) t.graph.Quantize(inputs[4], state == kInt8 ? 0.02F : 1e-4F);
    t.ExpectAgreement(t.Apply(OpCode::kSvdf, inputs, t.Result(type, 0.5F),
                              SvdfOptions{.rank = rank, .asymmetric_quantize_inputs = t.Chance()}),
                      OpCode::kSvdf);
  });
}

TEST(CpuLstm, BasicKernel) {
  ForSeeds(40, [](Trial& t) {
    const bool real = t.Chance();
    const DType narrow = real ? kFloat32 : kUInt8;
    const DType wide = real ? kFloat32 : kInt16;
    const Shape state = {t.OneOf({1, 1, 5}), Extent(t)};
    const int32_t depth = Extent(t);
    const std::vector inputs = {t.Input(narrow, {state[0], depth}), t.Input(narrow, state),
                                t.Constant(narrow, {4 * state[1], depth + state[1]}, 0.2F),
                                t.Constant(real ? kFloat32 : kInt32, {4 * state[1]}),
                                t.Input(wide, state)};
    const std::vector outputs = {t.Result(narrow), t.Result(wide), t.Result(narrow),
                                 t.Result(wide)};
    if (!real) {
      t.graph.Quantize(inputs[3], t.Real(1e-5F, 1e-4F));
      t.graph.Quantize(outputs[1], 0x1p-11F);
    }
    t.graph.AddNode(
        OpCode::kLstm, inputs, outputs,
        LstmOptions{.activation = Activation::kTanh, .kernel_type = LstmKernel::kBasic});
    for (int i = 1; i < t.Int(2, 4); ++i) t.graph.Output(outputs[i]);
    t.ExpectAgreement(outputs[0], OpCode::kLstm);
  });
}

}  // namespace
}  // namespace darter::test
