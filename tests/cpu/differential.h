#pragma once

// Compares the CPU backend with the reference kernels on small seeded models.

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <random>
#include <span>
#include <string_view>
#include <vector>

#include "darter/graph_builder.h"

namespace darter::test {

// One model in the making, and the draws that it is made from.
class Trial {
 public:
  explicit Trial(uint32_t seed) : random_(seed), graph(builder_.main()) {}

  int32_t Int(int32_t low, int32_t high);  // Both included.
  float Real(float low, float high);
  bool Chance() { return Int(0, 1) == 1; }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Int(0, static_cast<int32_t>(choices.size()) - 1)];
  }
  Activation AnyActivation();

  // Floats lie within `range` of zero. Integers of 8 or 16 bits take all their values, and get a
  // random quantization under which those cover about as much. Wider ones lie within 1000.
  int32_t Input(DType type, const Shape& shape, float range = 2);
  int32_t Constant(DType type, const Shape& shape, float range = 2);
  int32_t Result(DType type, float range = 2);
  // With these values, and no quantization yet.
  int32_t Input(DType type, const Shape& shape, std::span<const std::byte> bytes);
  int32_t Ints(const Shape& shape, std::initializer_list<int32_t> values);
  // Adds a node and returns its output.
  int32_t Apply(OpCode code, const std::vector<int32_t>& inputs, int32_t output,
                const Options& options = {});

  // Makes ExpectAgreement also require a step with `text` in its label.
  void ExpectStep(std::string_view text) { expected_step_ = text; }
  void ExpectNoStep(std::string_view label) { banned_step_ = label; }

  // Runs `output`, and any output that the graph already has, on the reference backend and then at
  // every instruction-set level with one and two threads. Integers must be equal, and floats within
  // `tolerance` of the largest magnitude. So that the comparison cannot be of the reference with
  // itself, no step may be a reference kernel of the operator `compiled` or, for kCustom, of any.
  void ExpectAgreement(int32_t output, OpCode compiled, float tolerance = 1e-5F);

 private:
  int32_t Quantized(int32_t tensor, float range);
  std::vector<std::byte> Values(DType type, const Shape& shape, float range);

  std::mt19937 random_;
  GraphBuilder builder_;
  std::vector<std::vector<std::byte>> inputs_;
  std::string_view expected_step_;
  std::string_view banned_step_;

 public:
  SubgraphBuilder graph;
};

// Stops at the first seed that fails. The variable DARTER_TEST_SEEDS overrides their number.
void ForSeeds(int seeds, const std::function<void(Trial&)>& test);

}  // namespace darter::test
