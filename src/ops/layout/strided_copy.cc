// A copy is split into runs of adjacent bytes, a plane of rows and columns of runs, and the loops
// around that plane. Only the plane is compiled for each size of run.

#include "ops/layout/strided_copy.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <type_traits>
#include <utility>

#include "darter/packed_views.h"
#include "ops/layout/runs.h"
#include "ops/operands.h"

namespace darter::ops {
namespace {

using Loop = Walk::Loop;

constexpr int64_t kCacheLine = 64;
constexpr size_t kVectorBytes = 16;
constexpr int64_t kFewColumns = 8;

// Without vector registers, the loops that are shaped for them would only take up room.
#if defined(__SSE2__) || defined(__ARM_NEON)
constexpr bool kHasVectors = true;
#else
constexpr bool kHasVectors = false;
#endif

// Its strides are in bytes.
struct Plane {
  Loop rows;
  Loop columns;
};

// Inlined, so that constant counts and strides shape the loops.
template <typename Run>
[[gnu::always_inline]] inline void CopyRowByRow(const std::byte* from, std::byte* to, Plane plane,
                                                Run copy) {
  const auto [rows, columns] = plane;
  for (int64_t row = 0; row < rows.count; ++row) {
    const std::byte* source = from + row * rows.from;
    std::byte* target = to + row * rows.to;
    for (int64_t i = 0; i < columns.count; ++i) {
      copy(target + i * columns.to, source + i * columns.from);
    }
  }
}

// Copies a plane of few columns, a column at a time so that the inner loop is long, in bands of
// rows that stay in the cache.
template <typename Run>
void CopyColumnByColumn(const std::byte* from, std::byte* to, Plane plane, Run copy) {
  constexpr int64_t kBand = 128;
  const auto [rows, columns] = plane;
  for (int64_t row = 0; row < rows.count; row += kBand) {
    const Loop band = {std::min(kBand, rows.count - row), rows.from, rows.to};
    CopyRowByRow(from + row * rows.from, to + row * rows.to, {columns, band}, copy);
  }
}

template <typename Run>
void CopyPlane(const std::byte* from, std::byte* to, Plane plane, Run copy) {
  if (plane.columns.count < kFewColumns && plane.rows.count > plane.columns.count) {
    CopyColumnByColumn(from, to, plane, copy);
  } else {
    CopyRowByRow(from, to, plane, copy);
  }
}

// The target's columns are adjacent and the source's are kStep runs apart. With both strides known,
// the compiler uses vectors.
template <int64_t kSize, int64_t kStep>
void CopyWithStep(const std::byte* __restrict from, std::byte* __restrict to, Plane plane) {
  const Loop columns = {plane.columns.count, kStep * kSize, kSize};
  CopyRowByRow(from, to, {plane.rows, columns}, ExactRun<kSize>{});
}

template <size_t kSize>
using Word = std::conditional_t<
    kSize == 1, uint8_t,
    std::conditional_t<kSize == 2, uint16_t, std::conditional_t<kSize == 4, uint32_t, uint64_t>>>;

// Transposes a square of one vector per row: interleaving the first half of the rows with the
// second, once for each bit of a lane's number, swaps the roles of row and lane.
template <size_t kSize, size_t... kLane>
void TransposeSquare(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride,
                     std::index_sequence<kLane...> /*lanes*/) {
  constexpr size_t kLanes = sizeof...(kLane);
  using Vector [[gnu::vector_size(kLanes * kSize)]] = Word<kSize>;
  constexpr size_t kHalf = kLanes / 2;
  Vector rows[kLanes];
  (std::memcpy(&rows[kLane], from + int64_t{kLane} * from_stride, sizeof(Vector)), ...);
#pragma GCC unroll 4
  for (size_t done = 1; done < kLanes; done *= 2) {
    const Vector before[kLanes] = {rows[kLane]...};
#pragma GCC unroll 8
    for (size_t i = 0; i < kHalf; ++i) {
      const Vector a = before[i];
      const Vector b = before[i + kHalf];
      rows[2 * i] = __builtin_shufflevector(a, b, (kLane / 2 + kLane % 2 * kLanes)...);
      rows[2 * i + 1] = __builtin_shufflevector(a, b, (kHalf + kLane / 2 + kLane % 2 * kLanes)...);
    }
  }
  (std::memcpy(to + int64_t{kLane} * to_stride, &rows[kLane], sizeof(Vector)), ...);
}

// Rows are adjacent in the source and columns in the target, and there is a vector's worth of each.
// Tiles use whole cache lines on both sides. The last square of a row or column overlaps the one
// before it.
template <int64_t kSize, int64_t kLanes>
void TransposePlane(const std::byte* from, std::byte* to, Plane plane) {
  constexpr int64_t kTile = kCacheLine / kSize;
  const auto [rows, columns] = plane;
  for (int64_t top = 0; top < rows.count; top += kTile) {
    const int64_t bottom = std::min(top + kTile, rows.count);
    for (int64_t left = 0; left < columns.count; left += kTile) {
      const int64_t right = std::min(left + kTile, columns.count);
      for (int64_t i = top; i < bottom; i += kLanes) {
        const int64_t row = std::min(i, rows.count - kLanes);
        for (int64_t j = left; j < right; j += kLanes) {
          const int64_t column = std::min(j, columns.count - kLanes);
          TransposeSquare<kSize>(from + row * kSize + column * columns.from, columns.from,
                                 to + row * rows.to + column * kSize, rows.to,
                                 std::make_index_sequence<kLanes>{});
        }
      }
    }
  }
}

// Transposes between kChannels separate lines and one in which they are interleaved, as between
// planar and packed images. Returns false for any other plane.
template <int64_t kSize, int64_t kChannels>
bool TransposeChannels(const std::byte* __restrict from, std::byte* __restrict to, Plane plane) {
  constexpr int64_t kPixel = kChannels * kSize;
  const auto [rows, columns] = plane;
  if (columns.count == kChannels && rows.to == kPixel) {
    const Plane packing = {{rows.count, kSize, kPixel}, {kChannels, columns.from, kSize}};
    CopyRowByRow(from, to, packing, ExactRun<kSize>{});
  } else if (kChannels != 3 && rows.count == kChannels && columns.from == kPixel) {
    // Baseline vectors have no good shuffle for every third element.
    const Plane unpacking = {{columns.count, kPixel, kSize}, {kChannels, kSize, rows.to}};
    CopyRowByRow(from, to, unpacking, ExactRun<kSize>{});
  } else {
    return false;
  }
  return true;
}

template <int64_t kSize>
bool TransposeWithVectors(const std::byte* from, std::byte* to, Plane plane) {
  constexpr int64_t kLanes = kVectorBytes / kSize;
  const int64_t side = std::min(plane.rows.count, plane.columns.count);
  if (side >= kLanes) {
    TransposePlane<kSize, kLanes>(from, to, plane);
    return true;
  }
  if constexpr (kSize <= 2) {
    if (side >= kLanes / 2) {
      TransposePlane<kSize, kLanes / 2>(from, to, plane);
      return true;
    }
  }
  if constexpr (kSize == 1) {
    if (TransposeChannels<kSize, 4>(from, to, plane)) return true;
  }
  return TransposeChannels<kSize, 2>(from, to, plane) ||
         TransposeChannels<kSize, 3>(from, to, plane);
}

// Returns false for a plane that no vector loop suits.
template <int64_t kSize>
bool CopyWithVectors(const std::byte* from, std::byte* to, Plane plane) {
  const auto [rows, columns] = plane;
  if (columns.to != kSize) return false;
  if (rows.from == kSize && columns.from != 0) return TransposeWithVectors<kSize>(from, to, plane);
  if (columns.count * kSize < int64_t{kVectorBytes}) return false;
  if (columns.from == 0) {
    CopyWithStep<kSize, 0>(from, to, plane);
  } else if (columns.from == -kSize) {
    CopyWithStep<kSize, -1>(from, to, plane);
  } else if (columns.from == 2 * kSize) {
    CopyWithStep<kSize, 2>(from, to, plane);
  } else {
    return false;
  }
  return true;
}

// Takes the plane out of a walk. The columns are the loop with the shortest steps in the target.
// The rows are the loop with the shortest steps in the source, if that is another, so that the
// plane uses whole cache lines of both.
Plane RemovePlane(Walk& walk, int64_t element_bytes) {
  const auto shortest = [&](int64_t Loop::* stride, int64_t limit) {
    int best = walk.depth() - 1;
    for (int i = best; i >= 0; --i) {
      const int64_t step = std::abs(walk.loop(i).*stride);
      if (step != 0 && step < limit) {
        best = i;
        limit = step;
      }
    }
    return best;
  };
  const auto in_bytes = [&](Loop loop) {
    return Loop{loop.count, loop.from * element_bytes, loop.to * element_bytes};
  };
  const Loop columns = walk.Remove(shortest(&Loop::to, kMaxTensorElements));
  const int64_t limit = std::min(std::abs(columns.from), kCacheLine / element_bytes);
  const Loop rows = walk.Remove(shortest(&Loop::from, limit));
  return {in_bytes(rows), in_bytes(columns)};
}

void CopyWholeBytes(const std::byte* from, std::byte* to, int64_t element_bytes, Walk& walk) {
  const bool adjacent = walk.innermost().from == 1 && walk.innermost().to == 1;
  const size_t run = element_bytes * (adjacent ? walk.RemoveInnermost().count : 1);
  const Plane plane = RemovePlane(walk, element_bytes);
  VisitRun(run, [&]<typename Run>(Run copy) {
    walk.ForEach([&](int64_t from_offset, int64_t to_offset) {
      const std::byte* source = from + from_offset * element_bytes;
      std::byte* target = to + to_offset * element_bytes;
      if constexpr (kHasVectors && requires { Run::kSize; }) {
        if (CopyWithVectors<Run::kSize>(source, target, plane)) return;
      }
      if constexpr (std::is_same_v<Run, LongRun>) {
        CopyRowByRow(source, target, plane, copy);
      } else {
        CopyPlane(source, target, plane, copy);
      }
    });
  });
}

}  // namespace

void Copy(const Tensor& from, Tensor& to, Walk walk) {
  if (walk.empty()) return;
  if (const int bits = BitsOf(to.type); bits >= 8) {
    CopyWholeBytes(from.raw().data(), to.raw().data(), bits / 8, walk);
    return;
  }
  const SubByteView source(from);
  SubByteView target(to);
  walk.ForEach([&](int64_t i, int64_t j) { target.Set(j, source[i]); });
  ClearUnusedBits(to);
}

void Fill(const void* value, Tensor& to, const Shape& box, const Placement& placement) {
  Walk walk(box, {}, placement);
  if (walk.empty()) return;
  // Adjacent elements are filled by copying runs from a pattern, when one pattern is enough.
  const auto size = static_cast<int64_t>(ElementBytes(to));
  std::byte pattern[kCacheLine];
  int64_t repeats = 1;
  if (walk.innermost().to == 1 && walk.innermost().count * size <= kCacheLine) {
    repeats = walk.RemoveInnermost().count;
    walk.Add({repeats, 1, 1});
  }
  for (int64_t i = 0; i < repeats; ++i) std::memcpy(pattern + i * size, value, size);
  CopyWholeBytes(pattern, to.raw().data(), size, walk);
}

void Fill(const void* value, Tensor& to) { Fill(value, to, to.shape, Placement::In(to.shape)); }

void ClearUnusedBits(Tensor& tensor) {
  const int64_t bits = tensor.elements() * BitsOf(tensor.type);
  if (bits % 8 != 0) tensor.raw()[bits / 8] &= static_cast<std::byte>((1 << (bits % 8)) - 1);
}

}  // namespace darter::ops
