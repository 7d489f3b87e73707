#include "diff/measure.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "darter/packed_views.h"

namespace darter::diff {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kRounding = 1 + 1e-4;  // Real values are rounded on their way through text.
constexpr int kMaxCells = 64;           // Along each side of a heat map.

double Peak(const Tensor& tensor) {
  double peak = 0;
  InPieces(tensor.elements(), [&](int64_t first, std::span<double> values) {
    ReadRealValues(tensor, first, values);
    for (const double value : values) {
      if (std::isfinite(value)) peak = std::max(peak, std::abs(value));
    }
  });
  return peak;
}

// The coarser of the two quantization steps; zero if neither array is quantized.
double StepOf(const Tensor& a, const Tensor& b) {
  double step = 0;
  for (const Tensor* tensor : {&a, &b}) {
    if (IsQuantized(*tensor)) {
      step = std::max<double>(step, std::ranges::max(tensor->quantization.scales));
    }
  }
  return step;
}

// Decides whether one finite error is within the tolerance.
class Limit {
 public:
  Limit(const Tolerance& tolerance, const Tensor& expected, const Tensor& actual, double peak) {
    const double step = StepOf(expected, actual);
    const bool same_grid = SameEncoding(expected, actual);
    if (tolerance.rule == Tolerance::Rule::kTestSpec &&
        (step == 0 || actual.type == DType::kUInt8)) {
      // The driver takes uint8 as it is stored.
      unit_ = step > 0 && same_grid ? step : 1;
      origin_ = step > 0 && same_grid ? -step * actual.quantization.zero_point() : 0;
      either_ = true;
      absolute_ = tolerance.absolute.value_or(1e-4);
      relative_ = tolerance.relative.value_or(1e-2);
      floor_ = tolerance.steps ? *tolerance.steps * step * kRounding : 0;
    } else if (step > 0) {
      const bool as_driver = tolerance.rule == Tolerance::Rule::kTestSpec && !tolerance.steps;
      const double driver_steps = actual.type == DType::kInt16 ? 4 * 255 : 4;
      // A value from another grid is up to half a step from the nearest one of this.
      const double steps =
          as_driver ? driver_steps : tolerance.steps.value_or(0) + (same_grid ? 0 : 0.5);
      floor_ = steps * step * kRounding;
      absolute_ = tolerance.absolute.value_or(0);
      relative_ = tolerance.relative.value_or(0);
    } else if (IsFloat(expected.type) || IsFloat(actual.type)) {
      const int bits = std::min(BitsOf(expected.type), BitsOf(actual.type));
      absolute_ = tolerance.absolute.value_or(std::max(1e-4 * peak, 1e-6));
      relative_ = tolerance.relative.value_or(bits == 16 ? 1e-2 : 1e-3);
    }
  }

  bool Allows(double expected, double error) const {
    if (error <= floor_) return true;
    const double size = std::abs(expected - origin_) / unit_;
    if (!either_) return error <= absolute_ + relative_ * size;
    return error / unit_ <= (size < relative_ ? absolute_ : relative_ * size);
  }

 private:
  bool either_ = false;  // Whether one of the two limits applies, and not their sum.
  double absolute_ = 0;
  double relative_ = 0;
  double floor_ = 0;
  double unit_ = 1;
  double origin_ = 0;
};

std::string Shown(const Array& array, int64_t offset, double real) {
  const std::string stored = StoredText(array, offset);
  return IsQuantized(array.tensor()) ? fmt::format("{} ({:.6g})", stored, real) : stored;
}

Difference MeasureStrings(const Array& expected, const Array& actual, int run) {
  const StringsView want(expected.tensor());
  const StringsView got(actual.tensor());
  Difference difference{.elements = want.size()};
  for (int64_t i = 0; i < want.size(); ++i) {
    if (want[i] == got[i] || ++difference.mismatches > int64_t{Difference::kMaxExamples}) continue;
    difference.examples.push_back({run, expected.shape.IndexAt(i), fmt::format("{:?}", want[i]),
                                   fmt::format("{:?}", got[i])});
  }
  return difference;
}

Difference MeasureNumbers(const Array& expected, const Array& actual, const Tolerance& tolerance,
                          int run) {
  const Limit limit(tolerance, expected.tensor(), actual.tensor(), Peak(expected.tensor()));
  // A double cannot tell all of these apart.
  const bool wide =
      expected.type == actual.type && BitsOf(actual.type) == 64 && !IsFloat(actual.type);
  Difference difference{.elements = expected.shape.elements()};
  const auto add = [&](int64_t i, double a, double b) {
    bool agrees = true;
    if (std::isnan(a) || std::isnan(b)) {
      agrees = std::isnan(a) && std::isnan(b);
      difference.nans += agrees ? 0 : 1;
    } else if (std::isinf(a) || std::isinf(b)) {
      agrees = a == b;
      difference.infinities += agrees ? 0 : 1;
    } else {
      double error = std::abs(a - b);
      if (wide && error == 0 && expected.bytes.compare(8 * i, 8, actual.bytes, 8 * i, 8) != 0) {
        error = 1;
      }
      difference.expected_squared += a * a;
      difference.actual_squared += b * b;
      difference.product += a * b;
      if (error == 0) return;
      difference.error_squared += error * error;
      difference.worst_absolute = std::max(difference.worst_absolute, error);
      difference.worst_relative =
          std::max(difference.worst_relative, error / std::max(std::abs(a), std::abs(b)));
      agrees = limit.Allows(a, error);
    }
    if (agrees || ++difference.mismatches > int64_t{Difference::kMaxExamples}) return;
    difference.examples.push_back(
        {run, expected.shape.IndexAt(i), Shown(expected, i, a), Shown(actual, i, b)});
  };
  InPieces(difference.elements, [&](int64_t first, std::span<double> want) {
    std::vector<double> got(want.size());
    ReadRealValues(expected.tensor(), first, want);
    ReadRealValues(actual.tensor(), first, got);
    for (int64_t i = 0; i < std::ssize(want); ++i) add(first + i, want[i], got[i]);
  });
  if (const double step = StepOf(expected.tensor(), actual.tensor()); step > 0) {
    difference.worst_steps = std::round(100 * difference.worst_absolute / step) / 100;
  }
  return difference;
}

bool Comparable(const Array& a, const Array& b) {
  return a.shape == b.shape && (a.type == b.type || (IsNumeric(a.type) && IsNumeric(b.type)));
}

}  // namespace

double Difference::cosine() const {
  if (error_squared == 0) return 1;
  const double norms = std::sqrt(expected_squared) * std::sqrt(actual_squared);
  return norms > 0 ? product / norms : 0;
}

double Difference::snr_db() const {
  return error_squared == 0 ? kInfinity : 10 * std::log10(expected_squared / error_squared);
}

void Difference::Add(const Difference& other) {
  elements += other.elements;
  mismatches += other.mismatches;
  nans += other.nans;
  infinities += other.infinities;
  if (layout.empty()) layout = other.layout;
  worst_absolute = std::max(worst_absolute, other.worst_absolute);
  worst_relative = std::max(worst_relative, other.worst_relative);
  worst_steps = std::max(worst_steps, other.worst_steps);
  for (const Mismatch& example : other.examples) {
    if (examples.size() < kMaxExamples) examples.push_back(example);
  }
  expected_squared += other.expected_squared;
  actual_squared += other.actual_squared;
  error_squared += other.error_squared;
  product += other.product;
}

Difference Measure(const Array& expected, const Array& actual, const Tolerance& tolerance,
                   int run) {
  if (!HasValues(expected.type) || !HasValues(actual.type)) return {};
  if (!Comparable(expected, actual)) {
    return {.layout = fmt::format("expected {}, got {}", Describe(expected.type, expected.shape),
                                  Describe(actual.type, actual.shape))};
  }
  if (expected.type == DType::kString) return MeasureStrings(expected, actual, run);
  if (IsNumeric(expected.type)) return MeasureNumbers(expected, actual, tolerance, run);
  return MeasureNumbers(AsNumbers(expected), AsNumbers(actual), tolerance, run);
}

HeatMap MapErrors(const Array& expected, const Array& actual) {
  if (!Comparable(expected, actual) || BitsOf(actual.type) == 0) return {};
  const Array numbers = AsNumbers(expected);
  const std::vector<double> want = RealValues(numbers.tensor());
  const std::vector<double> got = RealValues(AsNumbers(actual).tensor());
  const Shape& shape = numbers.shape;
  HeatMap map{.shape = shape};
  // The first two axes that are longer than one, after the batch of an image.
  for (int axis = shape.rank() > 3 ? 1 : 0; axis < shape.rank() && map.row_axis < 0; ++axis) {
    if (shape[axis] > 1) map.row_axis = std::exchange(map.column_axis, axis);
  }
  const auto cells_along = [&](int axis) {
    return axis < 0 ? 1 : std::min(shape[axis], kMaxCells);
  };
  map.rows = cells_along(map.row_axis);
  map.columns = cells_along(map.column_axis);
  map.cells.resize(map.rows * map.columns);
  size_t offset = 0;
  for (const Index& at : Indices(shape)) {
    const double a = want[offset];
    const double b = got[offset++];
    if (a == b || (std::isnan(a) && std::isnan(b))) continue;
    const auto cell_along = [&](int axis) {
      return axis < 0 ? 0 : int64_t{at[axis]} * cells_along(axis) / shape[axis];
    };
    double& cell = map.cells[cell_along(map.row_axis) * map.columns + cell_along(map.column_axis)];
    cell = std::max(cell, std::isnan(a - b) ? kInfinity : std::abs(a - b));
  }
  return map;
}

int64_t CountSaturated(const Array& values, const Tensor& quantized) {
  if (!IsQuantized(quantized) || SameEncoding(values.tensor(), quantized) ||
      !IsNumeric(values.type) || !IsNumeric(quantized.type)) {
    return 0;
  }
  return Measure(values, Converted(values, quantized), {.steps = 0.5}).mismatches;
}

}  // namespace darter::diff
