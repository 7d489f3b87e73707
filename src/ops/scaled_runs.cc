#include "ops/scaled_runs.h"

#include <algorithm>

#include "base/check.h"

namespace darter::ops {
namespace {

template <typename T>
float Read(const Tensor& tensor, int64_t offset) {
  return static_cast<float>(static_cast<const T*>(tensor.data)[offset]);
}

Status RequireOnePerBlock(const Tensor& values, TypeSet types, const Shape& counts,
                          const char* role) {
  REQUIRE(types.contains(values.type), "the {} of blocks cannot be {}", role, values.type);
  const auto fits = [](int32_t extent, int32_t count) { return extent == count || extent == 1; };
  REQUIRE(std::ranges::equal(values.shape, counts, fits),
          "the {} of blocks have shape {}, which does not broadcast to the {} blocks", role,
          values.shape, counts);
  return {};
}

// Of the scales or zero points of a tensor, the one for the block of the element at `offset`.
float OfBlock(const Tensor& values, const Tensor& tensor, int64_t offset) {
  const Shape& block = tensor.quantization.blocks->shape;
  int64_t position = 0;
  int64_t stride = 1;
  for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
    if (values.dim(axis) > 1) position += offset % tensor.dim(axis) / block[axis] * stride;
    offset /= tensor.dim(axis);
    stride *= values.dim(axis);
  }
  return RealAt(values, position);
}

}  // namespace

float RealAt(const Tensor& tensor, int64_t offset) {
  switch (tensor.type) {
    case DType::kFloat16:
      return Read<Float16>(tensor, offset);
    case DType::kBFloat16:
      return Read<BFloat16>(tensor, offset);
    case DType::kInt8:
      return Read<int8_t>(tensor, offset);
    case DType::kInt16:
      return Read<int16_t>(tensor, offset);
    case DType::kInt32:
      return Read<int32_t>(tensor, offset);
    default:
      return Read<float>(tensor, offset);
  }
}

void SetReal(Tensor& tensor, int64_t offset, float value) {
  if (tensor.type == DType::kFloat16) {
    static_cast<Float16*>(tensor.data)[offset] = Float16(value);
  } else {
    static_cast<float*>(tensor.data)[offset] = value;
  }
}

Status RequireBlocksFit(const Tensor& tensor) {
  using enum DType;
  const BlockQuantization& blocks = *tensor.quantization.blocks;
  REQUIRE(tensor.rank() > 0 && blocks.shape.rank() == tensor.rank() &&
              std::ranges::all_of(blocks.shape, [](int32_t extent) { return extent > 0; }),
          "a block of shape {} needs a positive extent for each axis of shape {}", blocks.shape,
          tensor.shape);
  Shape counts = tensor.shape;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (counts[axis] > 0) counts[axis] = (counts[axis] - 1) / blocks.shape[axis] + 1;
  }
  RETURN_IF_ERROR(
      RequireOnePerBlock(blocks.scales, {kFloat32, kFloat16, kBFloat16}, counts, "scales"));
  if (!blocks.has_zero_points()) return {};
  return RequireOnePerBlock(blocks.zero_points, {kFloat32, kInt32, kInt16, kInt8}, counts,
                            "zero points");
}

ScaledRun RunAt(const Tensor& tensor, int64_t offset, int64_t most) {
  const Quantization& quantization = tensor.quantization;
  if (const BlockQuantization* blocks = quantization.blocks) {
    const int64_t column = offset % tensor.shape.back();
    const int64_t width = blocks->shape.back();
    return {std::min({most, width - column % width, tensor.shape.back() - column}),
            OfBlock(blocks->scales, tensor, offset),
            blocks->has_zero_points() ? OfBlock(blocks->zero_points, tensor, offset) : 0};
  }
  int64_t channel = 0;
  if (quantization.per_channel()) {
    const int64_t slice = tensor.shape.elements(quantization.axis + 1, tensor.rank());
    channel = offset / slice % std::ssize(quantization.scales);
    most = std::min(most, slice - offset % slice);
  }
  return {most, quantization.scale(channel), static_cast<float>(quantization.zero_point(channel))};
}

void Dequantize(const Tensor& from, int64_t first, int64_t count, Tensor& to, int64_t at) {
  for (int64_t done = 0; done < count;) {
    const ScaledRun run = RunAt(from, first + done, count - done);
    VisitStored(from, [&](const auto& stored) {
      for (const int64_t end = done + run.length; done < end; ++done) {
        SetReal(to, at + done,
                (static_cast<float>(stored[first + done]) - run.zero_point) * run.scale);
      }
    });
  }
}

}  // namespace darter::ops
