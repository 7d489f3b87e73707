#include "ops/recurrent/lstm_integer.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/check.h"
#include "ops/elementwise/fixed_math.h"
#include "ops/linear/products.h"
#include "ops/recurrent/workspace.h"

namespace darter::ops {
namespace {

using Scales = IntegerLstmScales;

constexpr int kSumIntegerBits = 3;

template <typename T>
T Clip(T value, int32_t limit) {
  return limit > 0 ? static_cast<T>(std::clamp<int32_t>(value, -limit, limit)) : value;
}

// These two stay within 32 bits, where compilers vectorize them.

// `small` is within 2^16 of zero.
template <typename T>
T AddSaturating(int32_t small, int32_t any) {
  return static_cast<T>(std::clamp<int32_t>(small + std::clamp(any, -(1 << 18), 1 << 18),
                                            std::numeric_limits<T>::min(),
                                            std::numeric_limits<T>::max()));
}

// RoundingShiftRight of a product of two int16, by 1 to 30 bits.
int32_t ShiftProduct(int32_t product, int shift) {
  return (product + (1 << (shift - 1)) - (product < 0 ? 1 : 0)) >> shift;
}

// Normalized values have ten fraction bits, and so has the bias beyond those of the weights.
void Normalize(std::span<const int16_t> weights, std::span<const int32_t> bias,
               const Scales::Gate& scales, std::span<int16_t> values) {
  constexpr int64_t kOne = 1 << 10;
  const int64_t count = std::ssize(values);
  int64_t sum = 0;
  int64_t squares = 0;
  for (const int64_t value : values) {
    sum += value;
    squares += value * value;
  }
  const int64_t mean = sum * kOne / count;
  const int64_t variance = (squares * (kOne * kOne / count) - mean * mean) / (kOne * kOne);
  const Multiplier inverse = InverseSqrt(variance < 1 ? scales.least_variance : variance);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t normalized = Rescale(static_cast<int32_t>(values[i] * kOne - mean), inverse);
    const int64_t weighted = normalized * weights[i] + bias[i];
    const int64_t rounded = (weighted + (weighted > 0 ? kOne : -kOne) / 2) / kOne;
    values[i] = SaturateTo<int16_t>(Rescale(SaturateTo<int32_t>(rounded), scales.norm));
  }
}

// Truncates; NaN becomes the least value.
int16_t ToInt16(float value) {
  return static_cast<int16_t>(value > -32768 ? std::min(value, 32767.0F) : -32768);
}

void NormalizeInFloat(std::span<const int16_t> weights, std::span<const int32_t> bias, float scale,
                      std::span<int16_t> values) {
  const auto count = static_cast<float>(values.size());
  float sum = 0;
  float squares = 0;
  for (const float value : values) {
    sum += value;
    squares += value * value;
  }
  const float mean = sum / count;
  const float variance = squares / count - mean * mean;
  const float inverse = 1 / std::sqrt(variance > 0 ? variance : 1e-8F);
  for (size_t i = 0; i < values.size(); ++i) {
    const float real = (values[i] - mean) * inverse * weights[i] * scale +
                       static_cast<float>(bias[i]) * (0x1p-10F * scale);
    values[i] = ToInt16(std::round(real * 0x1p12F));
  }
}

// The functions are taken in float64 and then rounded, so that the C library's last bit is lost.
int16_t LogisticInFloat(int16_t x, int integer_bits) {
  const auto power = static_cast<float>(std::exp(std::ldexp(-x, integer_bits - 15)));
  return ToInt16(1 / (1 + power) * 0x1p15F);
}

int16_t TanhInFloat(int16_t x, int integer_bits) {
  return ToInt16(static_cast<float>(std::tanh(std::ldexp(x, integer_bits - 15))) * 0x1p15F);
}

class IntegerLstm {
 public:
  IntegerLstm(Workspace& workspace, const OpContext& node, const LstmRoutines& routines)
      : node_(node),
        routines_(routines),
        cell_(node.params<LstmParams>().cells[0]),
        pass_(node.params<LstmParams>().sequence.passes[0]),
        scales_(node.params<LstmParams>().integer[0]),
        products_(workspace.Take<int32_t>(std::max(cell_.units, pass_.width))),
        hidden_(workspace.Take<int8_t>(cell_.units)) {
    for (std::span<int16_t>& gate : gates_) gate = workspace.Take<int16_t>(cell_.units);
  }

  void Step(int64_t batch, int64_t row) {
    row_ = row;
    state_ = RowOf<int8_t>(node_.variable(cell_.state), batch, pass_.width);
    cell_state_ = RowOf<int16_t>(node_.variable(cell_.cell_state), batch, cell_.units);
    for (int i = cell_.first_gate(); i < kOutputGate; ++i) ComputeGate(i);
    UpdateCell();
    ComputeGate(kOutputGate);
    if (scales_.narrow) {
      ProjectNarrow();
    } else if (cell_.projection != kAbsent) {
      Project();
    } else {
      QuantizeHidden(scales_.hidden_zero_point, state_);
    }
    std::ranges::copy(state_, pass_.OutputRow<int8_t>(node_, row).begin());
  }

 private:
  // Each row's product and bias, rescaled.
  std::span<int32_t> Multiply(int weights, std::span<const int8_t> vector, int32_t zero_point,
                              int bias, Multiplier multiplier) {
    const std::span<int32_t> products = products_.first(node_.input(weights).dim(0));
    const std::span sums(reinterpret_cast<uint32_t*>(products.data()), products.size());
    routines_.Multiply(weights, vector, zero_point, sums);
    if (bias != kAbsent) {
      const std::span<const int32_t> biases = node_.input(bias).flat<int32_t>();
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += biases[i];
    }
    routines_.Rescale(multiplier, products);
    return products;
  }

  void AddTerm(int weights, std::span<const int8_t> vector, int source, int bias,
               const Scales::Term& term, std::span<int16_t> sums) {
    const std::span<int32_t> products = Multiply(
        weights, vector, node_.input(source).quantization.zero_point(), bias, term.from_product);
    if (scales_.narrow) {
      for (int32_t& product : products) {
        product = AddSaturating<int8_t>(term.zero_point, product) - term.zero_point;
      }
      routines_.Rescale(term.to_sum, products);
    }
    for (size_t i = 0; i < sums.size(); ++i) sums[i] = AddSaturating<int16_t>(sums[i], products[i]);
  }

  void Logistic(std::span<int16_t> values) const {
    if (!scales_.narrow) return routines_.LogisticQ15(kSumIntegerBits, values);
    for (int16_t& value : values) value = LogisticInFloat(value, kSumIntegerBits);
  }

  void Tanh(int integer_bits, std::span<int16_t> values) const {
    if (!scales_.narrow) return routines_.TanhQ15(integer_bits, values);
    for (int16_t& value : values) value = TanhInFloat(value, integer_bits);
  }

  void ComputeGate(int name) {
    const LstmGate& gate = cell_.gates[name];
    const Scales::Gate& scales = scales_.gates[name];
    const std::span<int16_t> sums = gates_[name];
    if (const auto* known = static_cast<const int16_t*>(routines_.InputProducts(gate.weights))) {
      std::copy_n(known + row_ * cell_.units, cell_.units, sums.begin());
    } else {
      std::ranges::fill(sums, 0);
      AddTerm(gate.weights, RowOf<int8_t>(node_.input(0), row_), 0, gate.early_bias(), scales.input,
              sums);
    }
    AddTerm(gate.recurrent_weights, state_, cell_.state, kAbsent, scales.state, sums);
    if (gate.peephole != kAbsent) {
      const std::span<const int16_t> weights = node_.input(gate.peephole).flat<int16_t>();
      for (size_t i = 0; i < sums.size(); ++i) {
        sums[i] = SaturateTo<int16_t>(int64_t{sums[i]} +
                                      Rescale(weights[i] * cell_state_[i], scales.peephole));
      }
    }
    if (gate.norm != kAbsent) {
      const Tensor& weights = node_.input(gate.norm);
      const std::span<const int32_t> bias = node_.input(gate.bias).flat<int32_t>();
      if (scales_.narrow) {
        NormalizeInFloat(weights.flat<int16_t>(), bias, weights.quantization.scale(), sums);
      } else {
        Normalize(weights.flat<int16_t>(), bias, scales, sums);
      }
    }
    if (name == kCellGate) {
      Tanh(kSumIntegerBits, sums);
    } else {
      Logistic(sums);
    }
  }

  void UpdateCell() {
    const std::span<const int16_t> forget = gates_[kForgetGate];
    const std::span<const int16_t> value = gates_[kCellGate];
    const std::span<int16_t> admit = gates_[kInputGate];
    const std::span<int16_t> cell = cell_state_;
    if (!cell_.has_input_gate()) {
      std::ranges::transform(forget, admit.begin(), [](int16_t gate) { return 32767 - gate; });
    }
    const int shift = 15 + scales_.cell_integer_bits;
    const int32_t clip = scales_.cell_clip;
    for (size_t i = 0; i < cell.size(); ++i) {
      const int32_t kept = ShiftProduct(forget[i] * cell[i], 15);
      cell[i] = Clip(AddSaturating<int16_t>(kept, ShiftProduct(admit[i] * value[i], shift)), clip);
    }
  }

  // In Q1.30.
  std::span<int32_t> Hidden() const {
    const std::span<int16_t> squashed = gates_[kCellGate];
    const std::span<const int16_t> gate = gates_[kOutputGate];
    const std::span<int32_t> hidden = products_.first(cell_.units);
    std::ranges::copy(cell_state_, squashed.begin());
    Tanh(scales_.cell_integer_bits, squashed);
    for (size_t i = 0; i < hidden.size(); ++i) hidden[i] = gate[i] * squashed[i];
    return hidden;
  }

  void QuantizeHidden(int32_t zero_point, std::span<int8_t> result) const {
    const std::span<int32_t> hidden = Hidden();
    routines_.Rescale(scales_.hidden, hidden);
    for (size_t i = 0; i < result.size(); ++i) {
      result[i] = AddSaturating<int8_t>(zero_point, hidden[i]);
    }
  }

  void SetProjected(size_t i, int32_t value) {
    const int32_t zero_point = node_.input(cell_.state).quantization.zero_point();
    state_[i] = Clip(AddSaturating<int8_t>(zero_point, value), scales_.projection_clip);
  }

  // Upstream negates the zero point of hidden values that are projected, which moves where they
  // saturate.
  void Project() {
    const int32_t zero_point = -scales_.hidden_zero_point;
    QuantizeHidden(zero_point, hidden_);
    const std::span<const int32_t> values =
        Multiply(cell_.projection, hidden_, zero_point, cell_.projection_bias, scales_.projection);
    for (size_t i = 0; i < values.size(); ++i) SetProjected(i, values[i]);
  }

  void ProjectNarrow() {
    const std::span<int16_t> hidden = gates_[kCellGate];
    std::ranges::transform(Hidden(), hidden.begin(),
                           [](int32_t product) { return ShiftProduct(product, 15); });
    const Products products{hidden.data(), node_.input(cell_.projection).flat<int8_t>().data()};
    const int bias = cell_.projection_bias;
    for (int64_t i = 0; i < pass_.width; ++i) {
      int64_t sum = bias != kAbsent ? node_.input(bias).flat<int32_t>()[i] : 0;
      products.AddDots(0, i * cell_.units, 0, cell_.units, {&sum, 1});
      SetProjected(i, RescaleWide(sum, scales_.projection));
    }
  }

  const OpContext& node_;
  const LstmRoutines& routines_;
  const LstmCell& cell_;
  const Pass& pass_;
  const Scales& scales_;
  std::span<int32_t> products_;
  std::span<int8_t> hidden_;
  std::span<int16_t> gates_[kNumGates];
  // Of the current step.
  int64_t row_ = 0;
  std::span<int8_t> state_;
  std::span<int16_t> cell_state_;
};

}  // namespace

Status PrepareIntegerLstm(OpContext& node, LstmParams params) {
  ASSIGN_OR_RETURN(const std::span<Scales> scales, node.NewArray<Scales>(1));
  ASSIGN_OR_RETURN(scales[0], DeriveIntegerLstmScales(node, params));
  params.integer = scales;
  RETURN_IF_ERROR(node.SetParams(params));
  return node.RequestScratch(ScratchOf<IntegerLstm>(node, LstmRoutines(node)));
}

void RunIntegerLstm(const OpContext& node, const LstmRoutines& routines) {
  const Sequence& sequence = node.params<LstmParams>().sequence;
  Workspace workspace(node.scratch<std::byte>());
  IntegerLstm lstm(workspace, node, routines);
  sequence.ForEachStep(sequence.passes[0],
                       [&](int64_t batch, int64_t row) { lstm.Step(batch, row); });
}

}  // namespace darter::ops
