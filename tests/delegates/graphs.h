#pragma once

// The graphs of LiteRT's tests of delegates, and ways to run them.

#include <vector>

#include "runtime/fixture.h"

namespace darter::test {

// Two vectors, each doubled, and the sum of those.
inline Model ThreeAdds() {
  GraphBuilder builder;
  Net net = builder.main();
  const Ids inputs = {net.Input(DType::kFloat32, {3}), net.Input(DType::kFloat32, {3})};
  const int32_t a = net.Add(inputs[0], inputs[0]);
  const int32_t b = net.Add(inputs[1], inputs[1]);
  net.Outputs({a, b, net.Add(a, b)});
  return Unwrap(Model::FromGraph(builder.Build()));
}

// (x + 2 + 2) * 2 + 2, where each 2 is a float16 constant behind a DEQUANTIZE.
inline Model Float16Chain() {
  GraphBuilder builder;
  Net net = builder.main();
  int32_t value = net.Input(DType::kFloat32, {1});
  for (const OpCode code : {OpCode::kAdd, OpCode::kAdd, OpCode::kMul, OpCode::kAdd}) {
    const int32_t two = net.Constant<Float16>({1}, {Float16(2.0F)});
    value = net.Apply(code, {value, net.Typed(DType::kFloat32, OpCode::kDequantize, {two})});
  }
  net.Output(value);
  return Unwrap(Model::FromGraph(builder.Build()));
}

using Floats = std::vector<float>;

// Gives every input the same values, and returns the outputs.
inline std::vector<Floats> RunFloats(Runner& runner, const Floats& values) {
  for (const int32_t input : runner.inputs()) {
    Check(runner.Resize(input, {static_cast<int32_t>(values.size())}));
  }
  Check(runner.Allocate());
  for (const int32_t input : runner.inputs()) {
    std::ranges::copy(values, runner.tensor(input).flat<float>().begin());
  }
  Check(runner.Invoke());
  std::vector<Floats> outputs;
  for (const int32_t output : runner.outputs()) {
    const std::span<const float> result = runner.tensor(output).flat<float>();
    outputs.emplace_back(result.begin(), result.end());
  }
  return outputs;
}

}  // namespace darter::test
