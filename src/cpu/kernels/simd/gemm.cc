#include "cpu/kernels/gemm.h"

#include "cpu/kernels/rounds.h"
#include "cpu/kernels/simd/arithmetic.h"
#include "cpu/kernels/simd/tile.h"

namespace darter::cpu::DARTER_ISA {
namespace {

struct WidePairs : Pairs {};

template <bool kSigned>
struct Rounds : Quads {
  static HWY_INLINE I16 MulPairs(I32 activations, I32 weights) {
    return hn::SatWidenMulPairwiseAdd(kI16, hn::BitCast(kU8, kSigned ? weights : activations),
                                      hn::BitCast(kI8, kSigned ? activations : weights));
  }
};

template <typename Arithmetic>
constexpr bool kIsRounds = hwy::IsSameEither<Arithmetic, Rounds<false>, Rounds<true>>();

template <typename Arithmetic>
constexpr bool kIsPairs = Arithmetic::kElementsPerWord == 2;
template <typename Arithmetic>
constexpr bool kWidensWeights = hwy::IsSame<Arithmetic, Pairs>();

template <typename Arithmetic>
constexpr bool kSaturates = hwy::IsSame<Arithmetic, Quads>() && kHasSaturatingQuads;

// Where integers have no multiply-add, a pixel's products go before its additions.
template <typename Arithmetic>
constexpr bool kAddsApart = DARTER_X86 && !kHasQuads && Arithmetic::kElementsPerWord > 1;

// Narrower vectors take too long to list words, and Arm would lose its loads of four.
constexpr bool kSkipsWords = DARTER_X86 && kLanes >= 8;

// Beside its sums, a tile needs registers for its weights, an activation and perhaps a product.
// Where it multiplies by word, it holds every pixel's activations and lets the weights pass.
template <typename Arithmetic>
constexpr int MostPixels(int vectors) {
  if (kIsRounds<Arithmetic>) return Round::kPixels;
  const int spare = kSaturates<Arithmetic> ? 3 : kIsPairs<Arithmetic> || !HWY_NATIVE_FMA ? 2 : 1;
  if (kMultipliesByWord) return Least((kRegisters - 1 - spare) / (vectors + 1), 8);
  return Least((kRegisters - vectors - spare) / vectors, 8);
}

// Pairs widen one half of each group of four weights: the odd bytes, or the even ones by reading
// from a byte earlier.
template <typename Arithmetic>
HWY_INLINE Arithmetic::Vector LoadWeights(const std::byte* group, int half) {
  if constexpr (kWidensWeights<Arithmetic>) {
    return AsOperand<Pairs>(
        hn::BitCast(kI32, hn::ShiftRight<8>(LoadBytes(kI16, group + half - 1))));
  } else {
    return AsOperand<Arithmetic>(LoadBytes(Arithmetic::kTag, group));
  }
}

template <typename Arithmetic, int kPixels, int kVectors>
struct Product : Tile<typename Arithmetic::Vector, kPixels, kVectors> {
  using Vector = Arithmetic::Vector;

  HWY_INLINE void Start(const GemmArgs& args, ptrdiff_t pixel) {
    this->StartWithBias(args.fields);
    if constexpr (hwy::IsSame<Vector, F32>()) {
      if (args.residual_channels <= 0) return;
      const std::byte* residual = args.residual + pixel * args.residual_stride;
      const auto load = [&](int p, int v) {
        return LoadBytes(kF32, residual + p * args.residual_stride + v * kVectorBytes);
      };
      if (args.residual_channels >= kVectors * kLanes) {
        return this->Apply([&](F32 sum, int p, int v) { return hn::Add(sum, load(p, v)); });
      }
      this->Apply([&](F32 sum, int p, int v) {
        const auto present =
            hn::Lt(hn::Iota(kI32, v * kLanes), hn::Set(kI32, args.residual_channels));
        return hn::Add(sum, hn::IfThenElseZero(hn::RebindMask(kF32, present), load(p, v)));
      });
    } else if (args.pixel_terms != nullptr) {
      this->Apply([&](I32 sum, int p, int) {
        return hn::Add(sum, hn::Set(kI32, args.pixel_terms[pixel + p]));
      });
    }
  }

  HWY_INLINE void AddWord(const std::byte* const (&runs)[kPixels], ptrdiff_t at,
                          const std::byte* group, int half) {
    Vector weights[kVectors];
    DARTER_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      weights[v] = InOrder(LoadWeights<Arithmetic>(group + v * kVectorBytes, half));
    }
    DARTER_UNROLL
    for (int p = 0; p < kPixels; ++p) {
      const Vector activations =
          AsOperand<Arithmetic>(BroadcastWord(Arithmetic::kTag, runs[p] + at));
      if constexpr (kAddsApart<Arithmetic>) {
        Vector products[kVectors];
        DARTER_UNROLL
        for (int v = 0; v < kVectors; ++v) {
          products[v] = InOrder(Arithmetic::MulAdd(activations, weights[v], hn::Zero(kI32)));
        }
        DARTER_UNROLL
        for (int v = 0; v < kVectors; ++v) {
          this->sums[p][v] = InOrder(hn::Add(this->sums[p][v], products[v]));
        }
      } else {
        DARTER_UNROLL
        for (int v = 0; v < kVectors; ++v) {
          this->sums[p][v] = InOrder(Arithmetic::MulAdd(activations, weights[v], this->sums[p][v]));
        }
      }
    }
  }

  // Step by step through the weights of four words, each loaded a step ahead for in-order cores.
  template <int kStep = 0>
  HWY_INLINE void AddFourWords(const Vector (&activations)[kPixels], const std::byte* group,
                               Vector weights) {
    constexpr int kWord = kStep / kVectors;
    constexpr int kVector = kStep % kVectors;
    constexpr int kNextWord = (kStep + 1) / kVectors;
    constexpr int kNext =
        kNextWord / (kWidensWeights<Arithmetic> ? 2 : 1) * kVectors + (kStep + 1) % kVectors;
    const Vector next = kNextWord < 4
                            ? LoadWeights<Arithmetic>(group + kNext * kVectorBytes, kNextWord % 2)
                            : weights;
    DARTER_UNROLL
    for (int p = 0; p < kPixels; ++p) {
      Vector& sum = this->sums[p][kVector];
      sum = InOrder(MulAddWord<kWord>(Arithmetic(), activations[p], weights, sum));
    }
    if constexpr (kNextWord < 4) AddFourWords<kStep + 1>(activations, group, next);
  }

  // Two words a round, by one index that counts up to zero.
  HWY_INLINE void AddSegments(const GemmArgs& args, ptrdiff_t pixel) {
    constexpr size_t kPerWord = Arithmetic::kElementsPerWord;
    constexpr ptrdiff_t kGroupBytes = kVectors * kVectorBytes;
    constexpr ptrdiff_t kToSecond = kWidensWeights<Arithmetic> ? 0 : kGroupBytes;
    const Segments& input = args.input;
    const size_t words = (static_cast<size_t>(input.length) + kPerWord - 1) / kPerWord;
    const auto paired_bytes = static_cast<ptrdiff_t>(words / 2 * 8);
    const ptrdiff_t offset = input.offset + pixel * input.pixel_stride + paired_bytes;
    const std::byte* group = args.weights;
    for (int32_t segment = 0; segment < input.count; ++segment) {
      const std::byte* runs[kPixels] = {input.starts[segment] + offset};
      DARTER_UNROLL
      for (int p = 1; p < kPixels; ++p) runs[p] = Opaque(runs[p - 1] + input.pixel_stride);
      ptrdiff_t at = -paired_bytes;
      if constexpr (kMultipliesByWord) {
        DARTER_ROLLED
        for (; at <= -16; at = Opaque(at + 16), group += 2 * (kToSecond + kGroupBytes)) {
          Vector activations[kPixels];
          DARTER_UNROLL
          for (int p = 0; p < kPixels; ++p)
            activations[p] = LoadBytes(Arithmetic::kTag, runs[p] + at);
          AddFourWords(activations, group, LoadWeights<Arithmetic>(group, 0));
        }
      }
      DARTER_ROLLED
      for (; at != 0; at = Opaque(at + 8)) {
        AddWord(runs, at, group, 0);
        AddWord(runs, at + 4, group + kToSecond, 1);
        group += kToSecond + kGroupBytes;
      }
      if (words % 2 != 0) {
        AddWord(runs, 0, group, 0);
        group += kGroupBytes;
      }
    }
  }

  // Returns the next tile's list.
  HWY_INLINE const int32_t* AddLiveWords(const GemmArgs& args, ptrdiff_t pixel,
                                         const int32_t* list) {
    const Segments& input = args.input;
    const std::byte* runs[kPixels] = {input.starts[0] + input.offset + pixel * input.pixel_stride};
    DARTER_UNROLL
    for (int p = 1; p < kPixels; ++p) runs[p] = Opaque(runs[p - 1] + input.pixel_stride);
    const int32_t* const end = list + 1 + *list;
    DARTER_ROLLED
    for (++list; list != end; ++list) {
      const ptrdiff_t at = *list;
      AddWord(runs, at, args.weights + at * (kVectors * kLanes), 0);
    }
    return end;
  }

  // The same. The second word is loaded for each vector, which spares a register.
  HWY_INLINE const int32_t* AddRounds(const std::byte* panel, const int32_t* list) {
    const auto* round = reinterpret_cast<const Round*>(list + 1);
    const Round* const end = round + *list;
    DARTER_ROLLED
    for (; round != end; ++round) {
      const std::byte* const group = panel + ptrdiff_t{round->weights} * kVectors;
      I32 weights[2 * kVectors];
      DARTER_UNROLL
      for (int i = 0; i < 2 * kVectors; ++i)
        weights[i] = InOrder(LoadBytes(kI32, group + i * kVectorBytes));
      const Round* const again[] = {round, Opaque(round)};
      DARTER_UNROLL
      for (int p = 0; p < kPixels; ++p) {
        const I32 first = BroadcastWord(kI32, round->activations[p]);
        I16 fours[kVectors];
        DARTER_UNROLL
        for (int v = 0; v < kVectors; ++v)
          fours[v] = InOrder(Arithmetic::MulPairs(first, weights[v]));
        DARTER_UNROLL
        for (int v = 0; v < kVectors; ++v) {
          const I32 second = BroadcastWord(kI32, again[v]->activations[p] + 4);
          fours[v] =
              InOrder(hn::Add(fours[v], Arithmetic::MulPairs(second, weights[kVectors + v])));
        }
        DARTER_UNROLL
        for (int v = 0; v < kVectors; ++v) {
          this->sums[p][v] = InOrder(
              hn::Add(this->sums[p][v], hn::WidenMulPairwiseAdd(kI32, fours[v], hn::Set(kI16, 1))));
        }
      }
    }
    return reinterpret_cast<const int32_t*>(end);
  }

  HWY_INLINE void AddRemainders(const GemmArgs& args, ptrdiff_t pixel) {
    const Segments& input = args.input;
    const ptrdiff_t offset = input.offset + pixel * input.pixel_stride;
    DARTER_ROLLED
    for (size_t i = 0; i < args.more_count; ++i) {
      const WordPlace place = args.more_places[i];
      const std::byte* words[kPixels] = {input.starts[place.segment] + offset + place.byte};
      DARTER_UNROLL
      for (int p = 1; p < kPixels; ++p) words[p] = words[p - 1] + input.pixel_stride;
      AddWord(words, 0, args.more_weights + i * kVectors * kVectorBytes, 0);
    }
  }
};

template <typename Arithmetic, int kPixels, int kVectors>
HWY_NOINLINE const int32_t* MultiplyTiles(const GemmArgs& args, ptrdiff_t pixel, ptrdiff_t end,
                                          const int32_t* lists) {
  for (; pixel < end; pixel += kPixels) {
    Product<Arithmetic, kPixels, kVectors> tile;
    tile.Start(args, pixel);
    if constexpr (kIsRounds<Arithmetic>) {
      lists = tile.AddRounds(args.weights, lists);
    } else if (kSkipsWords && hwy::IsSame<Arithmetic, Floats>() && lists != nullptr) {
      lists = tile.AddLiveWords(args, pixel, lists);
    } else {
      tile.AddSegments(args, pixel);
    }
    if constexpr (hwy::IsSame<Arithmetic, Quads>()) tile.AddRemainders(args, pixel);
    tile.Finish(args.epilogue, args.fields,
                {args.output + pixel * args.output_stride,
                 args.output_stride,
                 args.channels,
                 {args.samples.first + pixel * args.samples.step, args.samples.step}});
  }
  return lists;
}

template <typename Arithmetic, int kVectors, int kPixels = MostPixels<Arithmetic>(kVectors)>
HWY_INLINE const int32_t* MultiplyTilesOf(int pixels, const GemmArgs& args, int32_t begin,
                                          int32_t end, const int32_t* lists) {
  if constexpr (kPixels > 1) {
    if (pixels < kPixels) {
      return MultiplyTilesOf<Arithmetic, kVectors, kPixels - 1>(pixels, args, begin, end, lists);
    }
  }
  return MultiplyTiles<Arithmetic, kPixels, kVectors>(args, begin, end, lists);
}

template <typename Arithmetic, int kVectors>
void MultiplyPanel(const GemmArgs& args) {
  const auto [size, in_larger] = Tiling(args.input.pixels, MostPixels<Arithmetic>(kVectors));
  const int32_t* lists = args.lists;
  if (in_larger > 0) {
    lists = MultiplyTilesOf<Arithmetic, kVectors>(size + 1, args, 0, in_larger, lists);
  }
  MultiplyTilesOf<Arithmetic, kVectors>(size, args, in_larger, args.input.pixels, lists);
}

// Reads whole vectors.
template <int kPixels = 8>
HWY_INLINE int32_t* ListTile(int pixels, const std::byte* run, ptrdiff_t stride, int32_t words,
                             int32_t* list) {
  if constexpr (kPixels > 1) {
    if (pixels < kPixels) return ListTile<kPixels - 1>(pixels, run, stride, words, list);
  }
  int32_t* next = list + 1;
  I32 offsets = hn::ShiftLeft<2>(hn::Iota(kI32, 0));
  DARTER_ROLLED
  for (int32_t word = 0; word < words; word += kLanes, run += kVectorBytes) {
    I32 bits = LoadBytes(kI32, run);
    DARTER_UNROLL
    for (int p = 1; p < kPixels; ++p) bits = hn::Or(bits, LoadBytes(kI32, run + p * stride));
    const auto live =
        hn::And(hn::Ne(bits, hn::Zero(kI32)), hn::Lt(offsets, hn::Set(kI32, 4 * words)));
    next += hn::CompressStore(offsets, live, kI32, next);
    offsets = hn::Add(offsets, hn::Set(kI32, kVectorBytes));
  }
  *list = static_cast<int32_t>(next - list - 1);
  return next;
}

int32_t* ListLiveWords(const Segments& input, int32_t vectors, int32_t* lists) {
  const auto [size, in_larger] = Tiling(input.pixels, MostPixels<Floats>(vectors));
  for (int32_t pixel = 0; pixel < input.pixels;) {
    const int32_t pixels = pixel < in_larger ? size + 1 : size;
    lists = ListTile(pixels, input.starts[0] + input.offset + pixel * input.pixel_stride,
                     input.pixel_stride, input.length, lists);
    pixel += pixels;
  }
  return lists;
}

template <typename Arithmetic>
void SumPixels(const Segments& input, int32_t factor, int32_t* sums) {
  const I32 ones = hn::Set(kI32, kIsPairs<Arithmetic> ? 0x00010001 : 0x01010101);
  const size_t bytes = static_cast<size_t>(input.length) * (4 / Arithmetic::kElementsPerWord);
  const size_t last = (bytes - 1) / kVectorBytes * kVectorBytes;
  const I32 last_ones =
      hn::BitCast(kI32, hn::IfThenElseZero(hn::FirstN(kU8, bytes - last), hn::BitCast(kU8, ones)));
  for (ptrdiff_t pixel = 0; pixel < input.pixels; ++pixel) {
    I32 sum = hn::Zero(kI32);
    for (int32_t segment = 0; segment < input.count; ++segment) {
      const std::byte* run = input.starts[segment] + input.offset + pixel * input.pixel_stride;
      DARTER_ROLLED
      for (size_t at = 0; at < last; at += kVectorBytes) {
        sum = Arithmetic::MulAdd(LoadBytes(kI32, run + at), ones, sum);
      }
      sum = Arithmetic::MulAdd(LoadBytes(kI32, run + last), last_ones, sum);
    }
    sums[pixel] = static_cast<int32_t>(int64_t{factor} * hn::ReduceSum(kI32, sum));
  }
}

template <typename Arithmetic>
int64_t Spin(int64_t rounds) {
  constexpr int kSums = kRegisters * 3 / 4;
  volatile int32_t opaque = 0;
  const auto unknown = [&] { return hn::BitCast(Arithmetic::kTag, hn::Set(kI32, opaque)); };
  typename Arithmetic::Vector sums[kSums];
  DARTER_UNROLL
  for (auto& sum : sums) sum = unknown();
  const auto weights = unknown();
  for (int64_t round = 0; round < rounds; ++round) {
    DARTER_UNROLL
    for (int i = 0; i < kSums; ++i) {
      sums[i] = InOrder(Arithmetic::MulAdd(sums[(i + 1) % kSums], weights, sums[i]));
    }
  }
  DARTER_UNROLL
  for (const auto& sum : sums) opaque = hn::ReduceSum(kI32, hn::BitCast(kI32, sum));
  return rounds * kSums * kLanes * Arithmetic::kElementsPerWord;
}

template <typename Arithmetic>
consteval GemmKernels::Set SetFor() {
  if constexpr (hwy::IsSame<Arithmetic, Quads>() && !kHasQuads && !kHasSaturatingQuads) {
    return {};
  } else if constexpr (kIsRounds<Arithmetic>) {
    if constexpr (kHasRounds)
      return {.panel = {MultiplyPanel<Arithmetic, 1>, MultiplyPanel<Arithmetic, 2>}};
    return {};
  } else {
    constexpr int kUsual = kRegisters == 32 ? 3 : 2;
    constexpr int kMost =
        kRegisters == 16 && (kIsPairs<Arithmetic> || kSaturates<Arithmetic>) ? kUsual : kUsual + 1;
    GemmKernels::Set set{.usual_vectors = kUsual,
                         .most_vectors = kMost,
                         .panel = {MultiplyPanel<Arithmetic, 1>, MultiplyPanel<Arithmetic, 2>},
                         .spin = Spin<Arithmetic>};
    if constexpr (kMost >= 3) set.panel[2] = MultiplyPanel<Arithmetic, 3>;
    if constexpr (kMost >= 4) set.panel[3] = MultiplyPanel<Arithmetic, 4>;
    if constexpr (Arithmetic::kElementsPerWord > 1) set.sum_pixels = SumPixels<Arithmetic>;
    return set;
  }
}

void WriteColumns(const uint32_t* rows, size_t words, uint32_t* matrix, size_t matrix_columns) {
  constexpr hn::FixedTag<uint32_t, 4> kFour;
  size_t word = 0;
  for (; word + 4 <= words; word += 4) {
    const auto row = [&](size_t i) { return hn::LoadU(kFour, rows + i * words + word); };
    uint32_t block[4][4];
    hn::StoreInterleaved4(row(0), row(1), row(2), row(3), kFour, &block[0][0]);
    for (size_t i = 0; i < 4; ++i) {
      __builtin_memcpy(matrix + (word + i) * matrix_columns, block[i], sizeof(block[i]));
    }
  }
  for (; word < words; ++word) {
    for (size_t i = 0; i < 4; ++i) matrix[word * matrix_columns + i] = rows[i * words + word];
  }
}

}  // namespace

constinit const GemmKernels kGemmKernels = {
    .lanes = kLanes,
    .byte_form = kHasQuads ? Form::kQuads : Form::kPairs,
    .sets = {SetFor<Floats>(), SetFor<Pairs>(), SetFor<Quads>()},
    .wide_pairs = SetFor<WidePairs>(),
    .unsigned_rounds = SetFor<Rounds<false>>(),
    .signed_rounds = SetFor<Rounds<true>>(),
    .list_live_words = kSkipsWords ? ListLiveWords : nullptr,
    .write_columns = WriteColumns,
};

}  // namespace darter::cpu::DARTER_ISA
