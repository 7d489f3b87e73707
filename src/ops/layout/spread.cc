#include "ops/layout/spread.h"

#include <algorithm>

#include "ops/layout/strided_copy.h"
#include "ops/operands.h"

namespace darter::ops {

Status Spread::AddAxis(int32_t extent, int64_t step, int64_t before, int64_t after) {
  REQUIRE(step >= 1 && step <= INT32_MAX, "a dilation must be from 1 to 2147483647, not {}", step);
  REQUIRE(std::min(before, after) >= INT32_MIN && std::max(before, after) <= INT32_MAX,
          "paddings {} and {} must fit 32 bits", before, after);
  const int64_t dilated = extent == 0 ? 0 : (extent - 1) * step + 1;
  ASSIGN_OR_RETURN(const int32_t total, CheckedExtent(before + dilated + after));
  // How many elements land before a position of the output.
  const auto count_before = [&](int64_t position) {
    return std::clamp<int64_t>((position - before + step - 1) / step, 0, extent);
  };
  const int64_t first = count_before(0);
  const int64_t kept = count_before(total) - first;
  shape_.push_back(total);
  kept_.push_back(static_cast<int32_t>(kept));
  from_.push_back(static_cast<int32_t>(first));
  to_.push_back(static_cast<int32_t>(kept > 0 ? before + first * step : 0));
  step_.push_back(static_cast<int32_t>(kept > 1 ? step : 1));
  return {};
}

void Spread::Apply(const Tensor& input, const void* value, Tensor& output) const {
  if (kept_ != shape_) Fill(value, output);
  Placement to = Placement::In(shape_, to_);
  for (int axis = 0; axis < shape_.rank(); ++axis) to.strides[axis] *= step_[axis];
  Copy(input, output, {kept_, Placement::In(input.shape, from_), to});
}

}  // namespace darter::ops
