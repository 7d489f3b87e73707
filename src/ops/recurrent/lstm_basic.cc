// LSTM's basic kernel: one matrix for all the gates, and states that are inputs and outputs.
// In its quantized form the input and state are uint8 with a scale of 1/128 about 128, the sums of
// the gates are Q3.12 and the cell is Q4.11, whatever their tensors say.

#include <algorithm>

#include "ops/activation.h"
#include "ops/elementwise/fixed_math.h"
#include "ops/linear/products.h"
#include "ops/operands.h"
#include "ops/recurrent/lstm.h"

namespace darter::ops {
namespace {

using enum BasicLstm::Input;
using enum BasicLstm::Output;
// The order of the quarters of the weights.
enum Quarter : uint8_t { kAdmit, kCandidate, kForget, kExpose };

constexpr int32_t kZeroPoint = BasicLstm::kZeroPoint;
constexpr size_t kBlock = 32;

Status RequireTypes(const OpContext& node) {
  using enum DType;
  const bool is_float = node.input(kInput).type == kFloat32;
  constexpr DType kInputTypes[] = {kUInt8, kUInt8, kUInt8, kInt32, kInt16};
  constexpr DType kOutputTypes[] = {kUInt8, kInt16, kUInt8, kInt16};
  for (int i = 0; i < kNumInputs; ++i) {
    const DType type = is_float ? kFloat32 : kInputTypes[i];
    REQUIRE(node.input(i).type == type, "input {} must be {}, not {}", i, type, node.input(i).type);
  }
  for (int i = 0; i < kNumOutputs; ++i) {
    const DType type = is_float ? kFloat32 : kOutputTypes[i];
    REQUIRE(node.output(i).type == type, "output {} must be {}, not {}", i, type,
            node.output(i).type);
  }
  if (is_float) return {};
  RETURN_IF_ERROR(RequirePerTensorQuantization(node.input(kWeights), "the weights"));
  RETURN_IF_ERROR(RequirePerTensorQuantization(node.input(kBias), "the bias"));
  const float cell_scale = node.output(kNewCell).quantization.scale();
  REQUIRE(PowerOfTwoExponent(cell_scale) == -11, "the scale of the cell must be 2^-11, not {}",
          cell_scale);
  return {};
}

template <typename T>
std::span<const T> Join(const OpContext& node, int64_t batch) {
  const std::span<T> joined = RowOf<T>(node.output(kJoined), batch);
  const auto rest = std::ranges::copy(RowOf<T>(node.input(kInput), batch), joined.begin()).out;
  std::ranges::copy(RowOf<T>(node.input(kOldState), batch), rest);
  return joined;
}

void SumFloats(const OpContext& node, int64_t batch) {
  const std::span<float> sums = RowOf<float>(node.output(kSums), batch);
  LstmRoutines(node).Multiply(kWeights, Join<float>(node, batch), sums);
  const std::span<const float> bias = node.input(kBias).flat<float>();
  for (size_t i = 0; i < sums.size(); ++i) sums[i] += bias[i];
}

// Ties upward. `gate` is not negative, so this cannot overflow.
int32_t MulQ15(int32_t gate, int32_t value) { return (gate * value + (1 << 14)) >> 15; }

void SumQuantized(const OpContext& node, int64_t batch) {
  const Tensor& weights = node.input(kWeights);
  const std::span<const int32_t> bias = node.input(kBias).flat<int32_t>();
  const Products products{Join<uint8_t>(node, batch).data(), weights.flat<uint8_t>().data(),
                          kZeroPoint, weights.quantization.zero_point()};
  const std::span<int16_t> sums = RowOf<int16_t>(node.output(kSums), batch);
  for (int64_t i = 0; i < std::ssize(sums); ++i) {
    auto sum = static_cast<uint32_t>(bias[i]);
    products.AddDots(0, i * weights.dim(1), 0, weights.dim(1), {&sum, 1});
    sums[i] = SaturateTo<int16_t>(Rescale(static_cast<int32_t>(sum), node.params<Multiplier>()));
  }
}

// Some units of one batch, with a copy of their sums to work on.
template <typename T, typename State>
struct Units {
  T sums[4][kBlock];
  size_t count;
  const T* old_cell;
  T* cell;
  State* state;

  std::span<T> operator[](Quarter quarter) { return {sums[quarter], count}; }
};

void Update(Units<float, float>& units, const LstmRoutines& routines) {
  for (const Quarter gate : {kAdmit, kForget, kExpose}) routines.Logistic(units[gate]);
  const std::span<float> values = units[kCandidate];
  routines.Activate(Activation::kTanh, values);
  for (size_t i = 0; i < values.size(); ++i) {
    units.cell[i] = values[i] =
        units[kAdmit][i] * values[i] + units[kForget][i] * units.old_cell[i];
  }
  routines.Activate(Activation::kTanh, values);
  for (size_t i = 0; i < values.size(); ++i) units.state[i] = units[kExpose][i] * values[i];
}

void Update(Units<int16_t, uint8_t>& units, const LstmRoutines& routines) {
  for (const Quarter gate : {kAdmit, kForget, kExpose}) routines.LogisticQ15(3, units[gate]);
  const std::span<int16_t> values = units[kCandidate];
  routines.TanhQ15(3, values);
  for (size_t i = 0; i < values.size(); ++i) {
    const int32_t added = MulQ15(units[kAdmit][i], values[i]);
    const int32_t kept = MulQ15(units[kForget][i], units.old_cell[i]);
    units.cell[i] = SaturateTo<int16_t>(RoundingShiftRight(added, 4) + kept);
    values[i] = SaturateTo<int16_t>(2 * units.cell[i]);
  }
  routines.TanhQ15(3, values);
  for (size_t i = 0; i < values.size(); ++i) {
    const int32_t hidden = MulQ15(units[kExpose][i], values[i]);
    units.state[i] = SaturateTo<uint8_t>(kZeroPoint + RoundingShiftRight(hidden, 8));
  }
}

template <typename T, typename State>
void Finish(const OpContext& node, const LstmRoutines& routines) {
  const size_t width = node.output(kNewCell).dim(1);
  for (int64_t batch = 0; batch < node.input(kInput).dim(0); ++batch) {
    for (size_t first = 0; first < width; first += kBlock) {
      Units<T, State> units;
      units.count = std::min(kBlock, width - first);
      units.old_cell = &RowOf<T>(node.input(kOldCell), batch)[first];
      units.cell = &RowOf<T>(node.output(kNewCell), batch)[first];
      units.state = &RowOf<State>(node.output(kNewState), batch)[first];
      for (size_t i = 0; i < 4; ++i) {
        std::copy_n(&RowOf<T>(node.output(kSums), batch)[i * width + first], units.count,
                    units.sums[i]);
      }
      Update(units, routines);
    }
  }
}

}  // namespace

Status PrepareBasicLstm(OpContext& node) {
  REQUIRE(node.num_inputs() == kNumInputs && node.optional_input(kOldState) != nullptr &&
              node.num_outputs() == kNumOutputs,
          "the basic kernel has five inputs and four outputs");
  RETURN_IF_ERROR(RequireTypes(node));
  RETURN_IF_ERROR(RequireRank(node.input(kInput), 2, "the input"));
  RETURN_IF_ERROR(RequireRank(node.input(kOldState), 2, "the state"));
  const int32_t batches = node.input(kInput).dim(0);
  const int32_t units = node.input(kOldState).dim(1);
  REQUIRE(units > 0, "there must be at least one unit");
  ASSIGN_OR_RETURN(const int32_t rows, CheckedExtent(int64_t{4} * units));
  ASSIGN_OR_RETURN(const int32_t depth, CheckedExtent(int64_t{node.input(kInput).dim(1)} + units));
  RETURN_IF_ERROR(RequireShape(node.input(kOldState), {batches, units}, "the state"));
  RETURN_IF_ERROR(RequireShape(node.input(kOldCell), {batches, units}, "the cell"));
  RETURN_IF_ERROR(RequireShape(node.input(kWeights), {rows, depth}, "the weights"));
  RETURN_IF_ERROR(RequireShape(node.input(kBias), {rows}, "the bias"));
  const int32_t widths[] = {units, units, depth, rows};
  for (int i = 0; i < kNumOutputs; ++i) RETURN_IF_ERROR(node.SetShape(i, {batches, widths[i]}));
  return node.SetParams(Multiplier::From(0x1p12F * node.input(kBias).quantization.scale()));
}

void FinishBasicLstm(const OpContext& node, const LstmRoutines& routines) {
  const bool is_float = node.input(kInput).type == DType::kFloat32;
  (is_float ? Finish<float, float> : Finish<int16_t, uint8_t>)(node, routines);
}

void RunBasicLstm(const OpContext& node) {
  const auto sum = node.input(kInput).type == DType::kFloat32 ? SumFloats : SumQuantized;
  for (int64_t batch = 0; batch < node.input(kInput).dim(0); ++batch) sum(node, batch);
  FinishBasicLstm(node, LstmRoutines(node));
}

}  // namespace darter::ops
