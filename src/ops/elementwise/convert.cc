// Elements pass in batches through the widest type of their kind, so that the number of loops is
// the sum of the numbers of source and target types instead of their product.

#include "ops/elementwise/convert.h"

#include <algorithm>
#include <cmath>

#include "darter/packed_views.h"
#include "ops/activation.h"
#include "ops/elementwise/float8.h"
#include "ops/elementwise/numbers.h"
#include "ops/layout/strided_copy.h"
#include "ops/operands.h"

namespace darter::ops {
namespace {

using Arrays = TypeList<float, double, Float16, BFloat16, int8_t, int16_t, int32_t, int64_t,
                        uint8_t, uint16_t, uint32_t, uint64_t>;

constexpr TypeSet kFractionalTypes =
    kRealTypes | TypeSet{DType::kFloat64, DType::kComplex64, DType::kComplex128, DType::kFloat8E4M3,
                         DType::kFloat8E5M2};

// Reals saturate to integers, and integers wrap.
template <typename To, typename From>
To Convert(From value) {
  const auto number = static_cast<Computed<From>>(value);
  if constexpr (std::is_floating_point_v<Computed<From>>) {
    return static_cast<To>(SaturatingCast<Computed<To>>(number));
  } else {
    return static_cast<To>(static_cast<Computed<To>>(number));
  }
}

template <typename T, typename Read>
Status Fill(T* values, int64_t count, Read read) {
  for (int64_t i = 0; i < count; ++i) values[i] = read(i);
  return {};
}

// A complex number gives its real part.
template <typename Wide>
Status Load(const Tensor& from, int64_t first, int64_t count, Wide* wide) {
  const auto load = [&](auto read) {
    return Fill(wide, count, [=](int64_t i) { return Convert<Wide>(read(first + i)); });
  };
  const auto* bytes = Elements<uint8_t>(from);
  switch (from.type) {
    case DType::kBool:
      return load([bytes](int64_t i) { return bytes[i] != 0; });
    case DType::kInt2:
    case DType::kInt4:
    case DType::kUInt4:
      return load([view = SubByteView(from)](int64_t i) { return view[i]; });
    case DType::kFloat8E4M3:
    case DType::kFloat8E5M2:
      return load([&](int64_t i) { return DecodeFloat8(bytes[i], from.type); });
    case DType::kComplex64:
      return load([&](int64_t i) { return Elements<Complex<float>>(from)[i].real; });
    case DType::kComplex128:
      return load([&](int64_t i) { return Elements<Complex<double>>(from)[i].real; });
    default:
      return Arrays::Visit(from.type, [&]<typename T>(T) {
        return load([values = Elements<T>(from)](int64_t i) { return values[i]; });
      });
  }
}

template <typename Wide>
Status Store(const Wide* wide, int64_t first, int64_t count, Tensor& to) {
  const auto store = [&]<typename Write>(Write write) {
    return Fill(Elements<decltype(write(Wide{}))>(to) + first, count,
                [=](int64_t i) { return write(wide[i]); });
  };
  switch (to.type) {
    case DType::kBool:
      return store([](Wide x) { return x != 0; });
    case DType::kInt2:
    case DType::kInt4:
    case DType::kUInt4: {
      SubByteView view(to);
      const Bounds<int32_t> range = StoredRange(to.type);
      for (int64_t i = 0; i < count; ++i) {
        view.Set(first + i, range.Clamp(Convert<int32_t>(wide[i])));
      }
      return {};
    }
    case DType::kFloat8E4M3:
    case DType::kFloat8E5M2:
      return store([&](Wide x) { return EncodeFloat8(Convert<float>(x), to.type); });
    case DType::kComplex64:
      return store([](Wide x) { return Complex<float>{Convert<float>(x), 0}; });
    case DType::kComplex128:
      return store([](Wide x) { return Complex<double>{Convert<double>(x), 0}; });
    default:
      return Arrays::Visit(
          to.type, [&]<typename T>(T) { return store([](Wide x) { return Convert<T>(x); }); });
  }
}

template <typename Wide>
Status ConvertThrough(const Tensor& from, Tensor& to) {
  constexpr int64_t kBatch = 64;
  Wide wide[kBatch];
  const int64_t total = from.elements();
  for (int64_t first = 0; first < total; first += kBatch) {
    const int64_t count = std::min(kBatch, total - first);
    RETURN_IF_ERROR(Load(from, first, count, wide));
    RETURN_IF_ERROR(Store(wide, first, count, to));
  }
  return {};
}

// A complex tensor as the real and imaginary parts that it holds.
Tensor Parts(Tensor tensor) {
  tensor.type = tensor.type == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
  return tensor;
}

}  // namespace

Status ConvertElements(const Tensor& from, Tensor& to) {
  if (from.type == to.type) {
    CopyBytes(to.data, from.data, to.bytes);
    return {};
  }
  if (to.type == DType::kFloat32) return Load(from, 0, from.elements(), Elements<float>(to));
  if (from.type == DType::kComplex64 && to.type == DType::kComplex128) {
    return Load(Parts(from), 0, 2 * from.elements(), Elements<double>(to));
  }
  if (from.type == DType::kComplex128 && to.type == DType::kComplex64) {
    return Load(Parts(from), 0, 2 * from.elements(), Elements<float>(to));
  }
  ClearUnusedBits(to);
  if (kFractionalTypes.contains(from.type)) return ConvertThrough<double>(from, to);
  // Only a real can tell a large uint64 from the int64 with its bits.
  if (from.type == DType::kUInt64 && kFractionalTypes.contains(to.type)) {
    return ConvertThrough<double>(from, to);
  }
  return ConvertThrough<int64_t>(from, to);
}

}  // namespace darter::ops
