// RFFT2D and IRFFT2D transform the last two axes between real values and half of a spectrum. The
// input is cropped or padded with zeros to fit the transform, which runs in double.

#include <algorithm>

#include "ops/operands.h"
#include "ops/signal/fft.h"

namespace darter::ops {
namespace {

struct Fft2DParams {
  ComplexFft<double> columns;
  RealFft<double> rows;

  int64_t plane_size() const { return int64_t{columns.length()} * rows.bins(); }
};

template <FftDirection kDirection>
Status Prepare(OpContext& node) {
  constexpr bool kForward = kDirection == FftDirection::kForward;
  Shape shape = node.input(0).shape;
  REQUIRE(shape.rank() >= 2, "the input must have at least two axes, not shape {}", shape);
  RETURN_IF_ERROR(
      RequireType(node.output(0), kForward ? DType::kComplex64 : DType::kFloat32, "the output"));
  RETURN_IF_ERROR(RequireType(node.input(1), DType::kInt32, "the FFT lengths"));
  RETURN_IF_ERROR(RequireShape(node.input(1), {2}, "the FFT lengths"));
  const std::span<const int32_t> lengths = node.input(1).flat<int32_t>();
  Fft2DParams params;
  ASSIGN_OR_RETURN(params.columns, ComplexFft<double>::Plan(node, lengths[0], kDirection));
  ASSIGN_OR_RETURN(params.rows, RealFft<double>::Plan(node, lengths[1], kDirection));
  shape[shape.rank() - 2] = lengths[0];
  shape.back() = kForward ? params.rows.bins() : lengths[1];
  RETURN_IF_ERROR(node.SetShape(0, shape));
  RETURN_IF_ERROR(node.SetParams(params));
  const int64_t line = std::max(params.columns.length(), params.rows.bins());
  return node.RequestScratch((params.plane_size() + line) * sizeof(Complex<double>));
}

// `line` has room for one column.
void TransformColumns(const Fft2DParams& params, Complex<double>* plane, Complex<double>* line) {
  const int32_t height = params.columns.length();
  const int64_t bins = params.rows.bins();
  if (height == 1) return;
  for (int64_t bin = 0; bin < bins; ++bin) {
    for (int32_t y = 0; y < height; ++y) line[params.columns.slot(y)] = plane[y * bins + bin];
    params.columns.Run(line);
    for (int32_t y = 0; y < height; ++y) plane[y * bins + bin] = line[y];
  }
}

// Widens a row of one matrix of the input to `count` numbers, of which a complex element has two.
void LoadRow(const Tensor& input, int64_t matrix, int32_t y, int64_t count, double* row) {
  const int64_t height = input.dim(input.rank() - 2);
  const int64_t width = input.shape.back() * int64_t{input.type == DType::kComplex64 ? 2 : 1};
  const int64_t present = y < height ? std::min(width, count) : 0;
  if (present > 0) {
    std::copy_n(static_cast<const float*>(input.data) + (matrix * height + y) * width, present,
                row);
  }
  std::fill(row + present, row + count, 0.0);
}

int64_t MatrixCount(const Tensor& input) { return input.shape.elements(0, input.rank() - 2); }

Status EvalForward(OpContext& node) {
  const auto& params = node.params<Fft2DParams>();
  auto* plane = node.scratch<Complex<double>>();
  Complex<double>* line = plane + params.plane_size();
  auto* samples = reinterpret_cast<double*>(line);
  auto* output = static_cast<float*>(node.output(0).data);
  for (int64_t matrix = 0; matrix < MatrixCount(node.input(0)); ++matrix) {
    for (int32_t y = 0; y < params.columns.length(); ++y) {
      LoadRow(node.input(0), matrix, y, params.rows.length(), samples);
      params.rows.Forward(samples, plane + int64_t{y} * params.rows.bins());
    }
    TransformColumns(params, plane, line);
    output = std::copy_n(reinterpret_cast<const double*>(plane), 2 * params.plane_size(), output);
  }
  return {};
}

Status EvalInverse(OpContext& node) {
  const auto& params = node.params<Fft2DParams>();
  const int64_t bins = params.rows.bins();
  const double scale = 1.0 / params.columns.length() / params.rows.length();
  auto* plane = node.scratch<Complex<double>>();
  Complex<double>* line = plane + params.plane_size();
  const std::span samples(reinterpret_cast<double*>(line), params.rows.length());
  auto* output = static_cast<float*>(node.output(0).data);
  for (int64_t matrix = 0; matrix < MatrixCount(node.input(0)); ++matrix) {
    for (int32_t y = 0; y < params.columns.length(); ++y) {
      LoadRow(node.input(0), matrix, y, 2 * bins, reinterpret_cast<double*>(plane + y * bins));
    }
    TransformColumns(params, plane, line);
    for (int32_t y = 0; y < params.columns.length(); ++y) {
      params.rows.Inverse(plane + y * bins, samples.data());
      for (const double sample : samples) *output++ = static_cast<float>(sample * scale);
    }
  }
  return {};
}

}  // namespace

extern const Operator kRfft2D = {.code = OpCode::kRfft2D,
                                 .inputs = {2},
                                 .types = {DType::kFloat32},
                                 .value_inputs = {1},
                                 .prepare = Prepare<FftDirection::kForward>,
                                 .eval = EvalForward};

extern const Operator kIrfft2D = {.custom_name = "IRFFT2D",
                                  .inputs = {2},
                                  .types = {DType::kComplex64},
                                  .value_inputs = {1},
                                  .prepare = Prepare<FftDirection::kInverse>,
                                  .eval = EvalInverse};

}  // namespace darter::ops
