#include "cpu/kernels/transpose.h"

#include "cpu/kernels/simd/elements.h"

namespace darter::cpu::DARTER_ISA {
namespace {

// Wider vectors would leave more shapes with no kernel.
template <typename T>
using TagOf = hn::CappedTag<T, 32 / sizeof(T)>;
template <typename T>
constexpr auto kStep = static_cast<ptrdiff_t>(hn::MaxLanes(TagOf<T>()));
template <typename T>
constexpr ptrdiff_t kInBlock = 16 / sizeof(T);

template <typename T, typename Visit>
HWY_INLINE void ForEachPlane(const std::byte* source, const Planes& planes, std::byte* target,
                             const Visit& visit) {
  for (ptrdiff_t i = 0; i < planes.count; ++i) {
    visit(reinterpret_cast<const T*>(source) + i * planes.source.plane,
          reinterpret_cast<T*>(target) + i * planes.target.plane);
  }
}

// Calls `visit(at)` for steps that cover [begin, end). The last may overlap what is before it.
template <ptrdiff_t kSize, typename Visit>
HWY_INLINE void ForEachStep(ptrdiff_t begin, ptrdiff_t end, const Visit& visit) {
  DARTER_ROLLED
  for (ptrdiff_t at = begin; at < end; at += kSize) visit(Least(at, end - kSize));
}

// kStep rows of kInBlock columns, with a square in each 16-byte block. Interleaving the first half
// of its rows with the second, once for each bit of a lane's number, swaps rows and lanes.
template <typename T>
HWY_INLINE void TransposeSquares(const T* source, ptrdiff_t source_stride, T* target,
                                 ptrdiff_t target_stride) {
  constexpr TagOf<T> kTag;
  constexpr ptrdiff_t kSide = kInBlock<T>;
  hn::Vec<TagOf<T>> rows[2][kSide];
  DARTER_UNROLL
  for (auto& row : rows[0]) {
    if constexpr (kStep<T> == kSide) {
      row = hn::LoadU(kTag, source);
    } else {
      constexpr hn::Half<TagOf<T>> kBlock;
      row = hn::Combine(kTag, hn::LoadU(kBlock, source + kSide * source_stride),
                        hn::LoadU(kBlock, source));
    }
    source = Opaque(source + source_stride);
  }
  int now = 0;
  DARTER_UNROLL
  for (ptrdiff_t done = 1; done < kSide; done *= 2, now = 1 - now) {
    DARTER_UNROLL
    for (ptrdiff_t i = 0; i < kSide / 2; ++i) {
      rows[1 - now][2 * i] = hn::InterleaveLower(kTag, rows[now][i], rows[now][i + kSide / 2]);
      rows[1 - now][2 * i + 1] = hn::InterleaveUpper(kTag, rows[now][i], rows[now][i + kSide / 2]);
    }
  }
  DARTER_UNROLL
  for (ptrdiff_t i = 0; i < kSide; ++i, target = Opaque(target + target_stride)) {
    hn::StoreU(rows[now][i], kTag, target);
  }
}

// A tile fills one cache line of each of its rows in the target, from four lines of each in the
// source. Larger ones overflow the cache's sets where strides are powers of two.
template <typename T>
void TransposeMatrices(const std::byte* source, const Planes& shape, std::byte* target) {
  constexpr ptrdiff_t kLine = 64 / sizeof(T);
  const Planes planes = shape;
  ForEachPlane<T>(source, planes, target, [&](const T* from, T* to) DARTER_INLINE_LAMBDA {
    for (ptrdiff_t left = 0; left < planes.columns; left += 4 * kLine) {
      const ptrdiff_t right = Least(left + 4 * kLine, planes.columns);
      for (ptrdiff_t top = 0; top < planes.rows; top += kLine) {
        const ptrdiff_t bottom = Least(top + kLine, planes.rows);
        ForEachStep<kInBlock<T>>(left, right, [&](ptrdiff_t column) DARTER_INLINE_LAMBDA {
          ForEachStep<kStep<T>>(top, bottom, [&](ptrdiff_t row) DARTER_INLINE_LAMBDA {
            TransposeSquares(from + row * planes.source.row + column, planes.source.row,
                             to + column * planes.target.row + row, planes.target.row);
          });
        });
      }
    }
  });
}

// From kRows rows to a target with no gaps, as from planar to packed images.
template <typename T, int kRows>
void Interleave(const std::byte* source, const Planes& shape, std::byte* target) {
  const Planes planes = shape;
  ForEachPlane<T>(source, planes, target, [&](const T* from, T* to) DARTER_INLINE_LAMBDA {
    ForEachStep<kStep<T>>(0, planes.columns, [&](ptrdiff_t column) DARTER_INLINE_LAMBDA {
      constexpr TagOf<T> kTag;
      const auto row = [&](int i) {
        return hn::LoadU(kTag, from + i * planes.source.row + column);
      };
      T* const out = to + kRows * column;
      if constexpr (kRows == 2) hn::StoreInterleaved2(row(0), row(1), kTag, out);
      if constexpr (kRows == 3) hn::StoreInterleaved3(row(0), row(1), row(2), kTag, out);
      if constexpr (kRows == 4) hn::StoreInterleaved4(row(0), row(1), row(2), row(3), kTag, out);
    });
  });
}

// The reverse.
template <typename T, int kColumns>
void Deinterleave(const std::byte* source, const Planes& shape, std::byte* target) {
  const Planes planes = shape;
  ForEachPlane<T>(source, planes, target, [&](const T* from, T* to) DARTER_INLINE_LAMBDA {
    ForEachStep<kStep<T>>(0, planes.rows, [&](ptrdiff_t row) DARTER_INLINE_LAMBDA {
      constexpr TagOf<T> kTag;
      const T* const in = from + kColumns * row;
      hn::Vec<TagOf<T>> v[kColumns];
      if constexpr (kColumns == 2) hn::LoadInterleaved2(kTag, in, v[0], v[1]);
      if constexpr (kColumns == 3) hn::LoadInterleaved3(kTag, in, v[0], v[1], v[2]);
      if constexpr (kColumns == 4) hn::LoadInterleaved4(kTag, in, v[0], v[1], v[2], v[3]);
      DARTER_UNROLL
      for (int i = 0; i < kColumns; ++i) hn::StoreU(v[i], kTag, to + i * planes.target.row + row);
    });
  });
}

template <typename T>
TransposeKernels::Kernel ChooseFor(const Planes& planes) {
  if (planes.columns >= kStep<T> && planes.target.row == planes.rows) {
    if (planes.rows == 2) return Interleave<T, 2>;
    if (planes.rows == 3) return Interleave<T, 3>;
    if (planes.rows == 4) return Interleave<T, 4>;
  }
  if (planes.rows < kStep<T>) return nullptr;
  if (planes.source.row == planes.columns) {
    if (planes.columns == 2) return Deinterleave<T, 2>;
    if (planes.columns == 3) return Deinterleave<T, 3>;
    if (planes.columns == 4) return Deinterleave<T, 4>;
  }
  return planes.columns >= kInBlock<T> ? TransposeMatrices<T> : nullptr;
}

TransposeKernels::Kernel Choose(const Planes& planes, size_t element_bytes) {
  if (element_bytes == 1) return ChooseFor<uint8_t>(planes);
  if (element_bytes == 2) return ChooseFor<uint16_t>(planes);
  return element_bytes == 4 ? ChooseFor<uint32_t>(planes) : nullptr;
}

}  // namespace

constinit const TransposeKernels kTransposeKernels = {.choose = Choose};

}  // namespace darter::cpu::DARTER_ISA
