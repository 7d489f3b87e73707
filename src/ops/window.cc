#include "ops/window.h"

#include <algorithm>
#include <limits>

#include "base/check.h"

namespace darter::ops {

Result<WindowAxis> WindowAxis::For(int32_t input, int32_t size, int32_t stride, int32_t dilation,
                                   Padding padding) {
  REQUIRE(size > 0 && stride > 0 && dilation > 0,
          "filter size {}, stride {} and dilation {} must all be positive", size, stride, dilation);
  REQUIRE(padding == Padding::kSame || padding == Padding::kValid,
          "padding {} is neither SAME nor VALID", static_cast<int>(padding));
  const int64_t span = int64_t{size - 1} * dilation + 1;
  REQUIRE(span + input <= std::numeric_limits<int32_t>::max(),
          "a window of {} over an extent of {} is too large", span, input);
  const int64_t reach = padding == Padding::kSame ? input : input - span + 1;
  const int64_t output = (reach + stride - 1) / stride;
  REQUIRE(output >= 0, "a window of {} does not fit an extent of {}", span, input);
  const int64_t pad = std::max<int64_t>((output - 1) * stride + span - input, 0);
  return WindowAxis{.size = size,
                    .stride = stride,
                    .dilation = size > 1 ? dilation : 1,
                    .pad_before = static_cast<int32_t>(pad / 2),
                    .output = static_cast<int32_t>(output)};
}

}  // namespace darter::ops
