// SVDF filters the input into features, keeps each feature's latest values as its state, filters
// those over time, and adds up `rank` such filters for each unit.

#include "ops/recurrent/svdf.h"

#include <algorithm>
#include <type_traits>

#include "ops/linear/arithmetic.h"
#include "ops/linear/float_activation.h"
#include "ops/operands.h"
#include "ops/recurrent/real_weights.h"
#include "ops/recurrent/sequence.h"

namespace darter::ops {
namespace {

enum Input : uint8_t { kInput, kFeatureWeights, kTimeWeights, kBias, kState };
static_assert(kFeatureWeights == kSvdfFeatureWeights && kTimeWeights == kSvdfTimeWeights &&
              kState == kSvdfState);

struct Params {
  SvdfOptions options{};
  int32_t filters = 0;
  int32_t memory = 0;
  Multiplier to_state{};
  Multiplier to_output{};

  int32_t units() const { return filters / options.rank; }
  // The state that one unit sums over, and likewise its time weights, are consecutive.
  int64_t unit_size() const { return int64_t{options.rank} * memory; }
};

// Drops each filter's oldest value, and appends feature(filter).
template <typename T, typename Feature>
std::span<T> Remember(const OpContext& node, int64_t batch, const Feature& feature) {
  const auto& params = node.params<Params>();
  const int64_t memory = params.memory;
  const std::span<T> state = RowOf<T>(node.variable(kState), batch, params.filters * memory);
  std::shift_left(state.begin(), state.end(), 1);
  for (int64_t i = 0; i < params.filters; ++i) state[(i + 1) * memory - 1] = feature(i);
  return state;
}

template <typename State, typename Weight>
void FilterOverTime(const void* state, int32_t zero_point, const void* weights, size_t length,
                    size_t count, void* sums) {
  using Sum = std::conditional_t<std::is_integral_v<State>, uint32_t, float>;
  const auto* value = static_cast<const State*>(state);
  const auto* weight = static_cast<const Weight*>(weights);
  for (Sum& sum : std::span(static_cast<Sum*>(sums), count)) {
    Sum total = 0;
    for (size_t i = 0; i < length; ++i) total += (*value++ - zero_point) * *weight++;
    sum = total;
  }
}

class FloatSvdf {
 public:
  FloatSvdf(Workspace& workspace, const OpContext& node, const Routines& routines)
      : node_(node),
        params_(node.params<Params>()),
        features_(workspace.Take<float>(params_.filters)),
        products_(workspace, node, routines, std::max(params_.filters, node.input(kInput).dim(1)),
                  params_.options.asymmetric_quantize_inputs) {}

  void Step(int64_t batch, TimeFilter filter) {
    std::ranges::fill(features_, 0.0F);
    products_.SetVector(RowOf<float>(node_.input(kInput), batch));
    products_.AddTo(kFeatureWeights, features_);
    const std::span<const float> state =
        Remember<float>(node_, batch, [&](int64_t i) { return features_[i]; });
    const Tensor& weights = node_.input(kTimeWeights);
    const Tensor* bias = node_.optional_input(kBias);
    const std::span<float> output = RowOf<float>(node_.output(0), batch);
    const bool real = weights.type == DType::kFloat32;
    if (filter == nullptr) {
      filter = real ? FilterOverTime<float, float> : FilterOverTime<float, int8_t>;
    }
    filter(state.data(), 0, weights.data, params_.memory, params_.filters, features_.data());
    for (int64_t unit = 0, at = 0; unit < std::ssize(output); ++unit) {
      float sum = 0;
      for (int32_t i = 0; i < params_.options.rank; ++i, ++at) {
        sum += real ? features_[at] : features_[at] * weights.quantization.scale(at);
      }
      output[unit] = bias != nullptr ? sum + bias->flat<float>()[unit] : sum;
    }
    Activate(params_.options.activation, output);
  }

 private:
  const OpContext& node_;
  const Params& params_;
  std::span<float> features_;
  RealProducts products_;
};

// A fused RELU is left to the output's zero point, as upstream leaves it.
template <typename State>
void StepInteger(const OpContext& node, const Routines& routines, TimeFilter filter,
                 int64_t batch) {
  const auto& params = node.params<Params>();
  const Tensor& input = node.input(kInput);
  const std::span<uint32_t> features(node.scratch<uint32_t>(), params.filters);
  routines.Multiply(kFeatureWeights, RowOf<int8_t>(input, batch), input.quantization.zero_point(),
                    features);
  const std::span<int32_t> scaled(node.scratch<int32_t>(), params.filters);
  routines.Rescale(params.to_state, scaled);
  const int32_t zero_point = sizeof(State) == 1 ? node.input(kState).quantization.zero_point() : 0;
  const std::span<const State> state = Remember<State>(
      node, batch, [&](int64_t i) { return SaturateTo<State>(int64_t{zero_point} + scaled[i]); });
  const std::span<int8_t> output = RowOf<int8_t>(node.output(0), batch);
  if (filter == nullptr) filter = FilterOverTime<State, State>;
  filter(state.data(), zero_point, node.input(kTimeWeights).data, params.unit_size(), output.size(),
         features.data());
  if (const Tensor* bias = node.optional_input(kBias)) {
    const std::span<const int32_t> terms = bias->flat<int32_t>();
    for (size_t unit = 0; unit < terms.size(); ++unit) features[unit] += terms[unit];
  }
  routines.Rescale(params.to_output, scaled.first(output.size()));
  const int32_t offset = node.output(0).quantization.zero_point();
  for (size_t unit = 0; unit < output.size(); ++unit) {
    output[unit] =
        static_cast<int8_t>(std::clamp(scaled[unit], -128 - offset, 127 - offset) + offset);
  }
}

Status PrepareFloat(OpContext& node, const Params& params) {
  for (const int i : {kFeatureWeights, kTimeWeights}) {
    RETURN_IF_ERROR(RequireRealWeights(node.input(i), node.input(i).shape, "the weights"));
  }
  RETURN_IF_ERROR(RequireKnownActivation(params.options.activation));
  RETURN_IF_ERROR(node.SetParams(params));
  return node.RequestScratch(ScratchOf<FloatSvdf>(node, Routines(node)));
}

Status PrepareInteger(OpContext& node, Params params) {
  const DType state_type = node.input(kTimeWeights).type;
  REQUIRE(state_type == DType::kInt16 || state_type == DType::kInt8,
          "the time weights must be int16 or int8, not {}", state_type);
  RETURN_IF_ERROR(RequireType(node.input(kFeatureWeights), DType::kInt8, "the feature weights"));
  if (params.options.activation > Activation::kRelu) {
    return Unsupported("an integer SVDF takes no fused activation but RELU");
  }
  for (const int i : {kInput, kFeatureWeights, kTimeWeights, kState}) {
    RETURN_IF_ERROR(RequirePerTensorQuantization(node.input(i), "each input but the bias"));
  }
  RETURN_IF_ERROR(RequirePerTensorQuantization(node.output(0), "the output"));
  const auto scale = [&](int i) { return node.input(i).quantization.scale(); };
  params.to_state = Multiplier::From(scale(kInput) * scale(kFeatureWeights) / scale(kState));
  params.to_output =
      Multiplier::From(scale(kState) * scale(kTimeWeights) / node.output(0).quantization.scale());
  RETURN_IF_ERROR(node.SetParams(params));
  return node.RequestScratch(params.filters * sizeof(uint32_t));
}

Status Prepare(OpContext& node) {
  const Tensor& input = node.input(kInput);
  const Tensor& time_weights = node.input(kTimeWeights);
  RETURN_IF_ERROR(RequireRank(input, 2, "the input"));
  RETURN_IF_ERROR(RequireRank(time_weights, 2, "the time weights"));
  RETURN_IF_ERROR(RequireType(node.output(0), input.type, "the output"));
  const Params params{.options = node.options<SvdfOptions>(),
                      .filters = time_weights.dim(0),
                      .memory = time_weights.dim(1)};
  REQUIRE(params.options.rank > 0 && time_weights.elements() > 0 &&
              params.filters % params.options.rank == 0,
          "time weights {} must be one or more groups of {} filters, the rank", time_weights.shape,
          params.options.rank);
  RETURN_IF_ERROR(RequireShape(node.input(kFeatureWeights), {params.filters, input.dim(1)},
                               "the feature weights"));
  const bool is_float = input.type == DType::kFloat32;
  if (const Tensor* bias = node.optional_input(kBias)) {
    RETURN_IF_ERROR(RequireType(*bias, is_float ? DType::kFloat32 : DType::kInt32, "the bias"));
    RETURN_IF_ERROR(RequireShape(*bias, {params.units()}, "the bias"));
  }
  ASSIGN_OR_RETURN(const int32_t width, CheckedExtent(time_weights.elements()));
  RETURN_IF_ERROR(RequireState(node.input(kState), is_float ? DType::kFloat32 : time_weights.type,
                               input.dim(0), width));
  RETURN_IF_ERROR(is_float ? PrepareFloat(node, params) : PrepareInteger(node, params));
  return node.SetShape(0, {input.dim(0), params.units()});
}

Status Eval(OpContext& node) {
  RunSvdf(node, Routines(node), nullptr);
  return {};
}

}  // namespace

void RunSvdf(const OpContext& node, const Routines& routines, TimeFilter filter) {
  for (int64_t batch = 0; batch < node.input(kInput).dim(0); ++batch) {
    if (node.input(kState).type == DType::kInt16) {
      StepInteger<int16_t>(node, routines, filter, batch);
    } else if (node.input(kState).type == DType::kInt8) {
      StepInteger<int8_t>(node, routines, filter, batch);
    } else {
      Workspace workspace(node.scratch<std::byte>());
      FloatSvdf(workspace, node, routines).Step(batch, filter);
    }
  }
}

extern const Operator kSvdf = {.code = OpCode::kSvdf,
                               .inputs = {5},
                               .types = {DType::kFloat32, DType::kInt8},
                               .optional_inputs = {kBias},
                               .variable_inputs = {kState},
                               .traits = {OpTrait::kSideEffects},
                               .prepare = Prepare,
                               .eval = Eval};

}  // namespace darter::ops
