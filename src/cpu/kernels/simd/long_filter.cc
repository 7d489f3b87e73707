#include "cpu/kernels/long_filter.h"

#include "cpu/kernels/simd/lanes.h"

namespace darter::cpu::DARTER_ISA {
namespace {

constexpr int kRoots = kLongPoints / 2;

// For each root, the product of x^2 - r^2 over all other roots r; then over all of them. Each has
// its even coefficients, from the constant term up.
struct Polynomials {
  float terms[kRoots + 1][kRoots + 1] = {};

  consteval Polynomials() {
    for (int left_out = 0; left_out <= kRoots; ++left_out) {
      double product[kRoots + 1] = {1};
      for (int root = 0; root < kRoots; ++root) {
        if (root == left_out) continue;
        const double square = double{kLongRoots[root]} * kLongRoots[root];
        for (int i = kRoots; i >= 0; --i) {
          product[i] = (i > 0 ? product[i - 1] : 0) - square * product[i];
        }
      }
      for (int i = 0; i <= kRoots; ++i) terms[left_out][i] = static_cast<float>(product[i]);
    }
  }
};
constexpr Polynomials kPolynomials;

// Calls `transform(load, store, tile)` for each vector of channels of each tile. Both functions
// take an offset in floats, from the first channel.
template <typename Transform>
HWY_INLINE void ForEachVector(const float* from, const LongTiles tiles, float* to,
                              const Transform& transform) {
  const ptrdiff_t whole = tiles.channels / kLanes * kLanes;
  const size_t rest = tiles.channels - whole;
  for (ptrdiff_t tile = 0; tile < tiles.count; ++tile) {
    for (ptrdiff_t c = 0; c < whole; c += kLanes) {
      transform([&](ptrdiff_t at) { return hn::LoadU(kF32, from + at + c); },
                [&](F32 value, ptrdiff_t at) { hn::StoreU(value, kF32, to + at + c); }, tile);
    }
    if (rest == 0) continue;
    transform([&](ptrdiff_t at) { return hn::LoadN(kF32, from + at + whole, rest); },
              [&](F32 value, ptrdiff_t at) { hn::StoreN(value, kF32, to + at + whole, rest); },
              tile);
  }
}

void TransformInput(const float* pixels, const LongTiles& tiles, float* points) {
  const ptrdiff_t channels = tiles.channels;
  const ptrdiff_t stride = tiles.point_stride;
  ForEachVector(pixels, tiles, points, [=](const auto& load, const auto& store, ptrdiff_t tile) {
    F32 values[kLongPoints];
    DARTER_UNROLL
    for (int i = 0; i < kLongPoints; ++i) values[i] = load((tile * kLongTile + i) * channels);
    const auto weigh = [&](int polynomial, int degree, int first) {
      F32 sum = values[first + 2 * degree];
      DARTER_UNROLL
      for (int i = 0; i < degree; ++i) {
        sum = hn::MulAdd(values[first + 2 * i], hn::Set(kF32, kPolynomials.terms[polynomial][i]),
                         sum);
      }
      return sum;
    };
    DARTER_UNROLL
    for (int i = 0; i < kRoots; ++i) {
      const F32 even = weigh(i, kRoots - 1, 0);
      const F32 odd = weigh(i, kRoots - 1, 1);
      const F32 root = hn::Set(kF32, kLongRoots[i]);
      store(hn::MulAdd(even, root, odd), 2 * stride * i + tile * channels);
      store(hn::NegMulAdd(even, root, odd), 2 * stride * i + stride + tile * channels);
    }
    store(weigh(kRoots, kRoots, 0), 2 * stride * kRoots + tile * channels);
  });
}

void TransformOutput(const float* points, const LongTiles& tiles, float* pixels) {
  const ptrdiff_t channels = tiles.channels;
  const ptrdiff_t stride = tiles.point_stride;
  ForEachVector(points, tiles, pixels, [=](const auto& load, const auto& store, ptrdiff_t tile) {
    F32 sums[kLongTile];
    for (F32& sum : sums) sum = hn::Zero(kF32);
    sums[kLongTile - 1] = load(2 * stride * kRoots + tile * channels);
    DARTER_UNROLL
    for (int i = 0; i < kRoots; ++i) {
      const F32 plus = load(2 * stride * i + tile * channels);
      const F32 minus = load(2 * stride * i + stride + tile * channels);
      const F32 parts[] = {hn::Add(plus, minus), hn::Sub(plus, minus)};
      float power = 1;
      DARTER_UNROLL
      for (int pixel = 0; pixel < kLongTile; ++pixel, power *= kLongRoots[i]) {
        sums[pixel] = hn::MulAdd(parts[pixel % 2], hn::Set(kF32, power), sums[pixel]);
      }
    }
    DARTER_UNROLL
    for (int i = 0; i < kLongTile; ++i) store(sums[i], (tile * kLongTile + i) * channels);
  });
}

}  // namespace

constinit const LongFilterKernels kLongFilterKernels = {.input = TransformInput,
                                                        .output = TransformOutput};

}  // namespace darter::cpu::DARTER_ISA
