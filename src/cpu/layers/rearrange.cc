// Operators that only move the pixels and channels of images. As layers they keep a chain whole.

#include <algorithm>
#include <cstring>
#include <vector>

#include "cpu/kernels/spatial.h"
#include "cpu/layers/rules.h"
#include "ops/layout/concatenation.h"
#include "ops/layout/pad.h"
#include "ops/layout/slice.h"
#include "ops/vision/resize.h"

namespace darter::cpu {
namespace {

// For each position along an axis of the output, that of the input, or kPadding.
using Map = std::vector<int32_t>;
constexpr int32_t kPadding = -1;

constexpr size_t kLeastWorthAChain = 16 << 10;

template <typename Source>
Map MapOf(int32_t extent, const Source& source) {
  Map map(extent);
  for (int32_t i = 0; i < extent; ++i) map[i] = source(i);
  return map;
}

Map Identity(int32_t extent) {
  return MapOf(extent, [](int32_t i) { return i; });
}

// A run of channels of each pixel.
struct Channels {
  int32_t source = 0;
  int32_t target = 0;
  int32_t count = 0;
};

class RearrangeLayer final : public Layer {
 public:
  RearrangeLayer(const Image& result, Map rows, Isa isa)
      : result_(result), rows_(std::move(rows)), copy_(SpatialKernelsAt(isa).copy) {
    output = result.operand();
    cycles_per_row = static_cast<double>(result.row_bytes()) / 24;
  }

  // Whatever no copy writes is `element`.
  void PadWith(const void* element) {
    padding_.resize(result_.row_bytes());
    copy_(static_cast<const std::byte*>(element),
          {static_cast<size_t>(result_.element_bytes), result_.row_elements(), 0,
           result_.element_bytes},
          padding_.data());
  }

  // Every `period`-th column is taken together, in runs whose sources are evenly spaced.
  void Copy(const Image& source, const Map& columns, Channels channels, int32_t period = 1) {
    const auto input = static_cast<int>(inputs.size());
    inputs.push_back(source.operand());
    const size_t element = result_.element_bytes;
    const auto source_pixel = static_cast<ptrdiff_t>(source.pixel_bytes());
    const auto target_pixel = static_cast<ptrdiff_t>(result_.pixel_bytes());
    for (int32_t phase = 0; phase < period; ++phase) {
      for (int32_t x = phase, count = 1; x < result_.width; x += count * period) {
        count = 1;
        if (columns[x] == kPadding) continue;
        const auto column = [&](int32_t i) {
          return x + i * period < result_.width ? columns[x + i * period] : kPadding;
        };
        const int32_t step = column(1) - columns[x];
        while (column(count) != kPadding && column(count) == columns[x] + count * step) ++count;
        Pieces pieces{channels.count * element, static_cast<size_t>(count), step * source_pixel,
                      period * target_pixel};
        if (std::cmp_equal(pieces.bytes, pieces.source_stride) &&
            pieces.source_stride == pieces.target_stride) {
          pieces = {pieces.bytes * count};
        }
        moves_.push_back({input, columns[x] * source_pixel + channels.source * element,
                          x * target_pixel + channels.target * element, pieces});
        cycles_per_row += 10 + 2.0 * pieces.count;
      }
    }
  }

  RowRange Needs(int /*input*/, RowRange rows) const override {
    RowRange needed;
    for (int32_t y = rows.begin; y < rows.end; ++y) {
      if (rows_[y] != kPadding) needed = needed.Hull({rows_[y], rows_[y] + 1});
    }
    return needed;
  }

  void Run(const LayerCall& call) const override {
    for (int32_t y = call.rows.begin; y < call.rows.end; ++y) {
      std::byte* const row = call.output().row(y);
      std::ranges::copy(padding_, row);
      if (rows_[y] == kPadding) continue;
      for (const Move& move : moves_) {
        copy_(call.input(move.input).row(rows_[y]) + move.source, move.pieces, row + move.target);
      }
    }
  }

 private:
  struct Move {
    int input;
    size_t source;
    size_t target;
    Pieces pieces;
  };

  Image result_;
  Map rows_;
  decltype(SpatialKernels::copy) copy_;
  std::vector<std::byte> padding_;  // A row of it.
  std::vector<Move> moves_;
};

using Rearranged = std::unique_ptr<RearrangeLayer>;

Rearranged Pad(const Lowering& lowering, const StageNode& node, const Image& in, const Image& out) {
  const auto& params = node.params<ops::PadParams>();
  const bool mirrors = node.op->code == OpCode::kMirrorPad;
  const bool has_value = node.inputs.size() > 2 && node.inputs[2] != kOmitted;
  if (mirrors ? in.channels != out.channels
              : has_value && lowering.Constant(node.inputs[2]) == nullptr) {
    return nullptr;
  }
  const int32_t edge = params.mode == MirrorPadMode::kSymmetric ? 1 : 0;
  const auto map = [&](int axis, int32_t input, int32_t output) {
    return MapOf(output, [&](int32_t i) {
      const int32_t at = i - params.before[axis];
      if (at >= 0 && at < input) return at;
      if (!mirrors) return kPadding;
      return at < 0 ? -at - edge : 2 * (input - 1) - at + edge;
    });
  };
  auto layer = std::make_unique<RearrangeLayer>(out, map(1, in.height, out.height), lowering.isa());
  if (!mirrors) layer->PadWith(has_value ? lowering.tensor(node.inputs[2]).data : &params.zero);
  layer->Copy(in, map(2, in.width, out.width), {0, params.before[3], in.channels});
  return layer;
}

Rearranged Slice(const Lowering& lowering, const StageNode& node, const Image& in,
                 const Image& out) {
  const auto& params = node.params<ops::SliceParams>();
  if (params.extents != lowering.tensor(out.value).shape || params.step[0] != 1 ||
      params.step[3] != 1)
    return nullptr;
  const auto map = [&](int axis) {
    return MapOf(params.extents[axis],
                 [&](int32_t i) { return params.begin[axis] + i * params.step[axis]; });
  };
  auto layer = std::make_unique<RearrangeLayer>(out, map(1), lowering.isa());
  layer->Copy(in, map(2), {params.begin[3], 0, out.channels});
  return layer;
}

Rearranged Nearest(const Lowering& lowering, const StageNode& node, const Image& in,
                   const Image& out) {
  const auto& params = node.params<ops::ResizeParams>();
  auto layer = std::make_unique<RearrangeLayer>(
      out, MapOf(out.height, [&](int32_t y) { return params.y.Nearest(y); }), lowering.isa());
  // One run for each repetition or one for each source pixel, whichever is fewer.
  const int32_t times = out.width % in.width == 0 ? out.width / in.width : 1;
  layer->Copy(in, MapOf(out.width, [&](int32_t x) { return params.x.Nearest(x); }),
              {0, 0, in.channels}, times <= in.width ? times : 1);
  return layer;
}

Rearranged Join(const Lowering& lowering, const StageNode& node, const Image& /*in*/,
                const Image& out) {
  const auto& params = node.params<ops::ConcatenationParams>();
  if (params.axis != 3 || !params.rescale.empty() ||
      node.options.as<ConcatenationOptions>().activation != Activation::kNone) {
    return nullptr;
  }
  auto layer = std::make_unique<RearrangeLayer>(out, Identity(out.height), lowering.isa());
  int32_t channel = 0;
  for (const ValueId id : node.inputs) {
    const Image in = lowering.ImageOf(id);
    layer->Copy(in, Identity(out.width), {0, channel, in.channels});
    channel += in.channels;
  }
  return layer;
}

}  // namespace

Result<bool> LowerRearrangement(Lowering& lowering, const StageNode& node) {
  using enum OpCode;
  const OpCode code = node.op->code;
  const auto build = code == kPad || code == kPadv2 || code == kMirrorPad ? Pad
                     : code == kSlice || code == kStridedSlice            ? Slice
                     : code == kResizeNearestNeighbor                     ? Nearest
                     : code == kConcatenation                             ? Join
                                                                          : nullptr;
  if (build == nullptr) return false;
  const Tensor& input = lowering.tensor(node.inputs[0]);
  const Tensor& output = lowering.tensor(node.outputs[0]);
  if (input.rank() != 4 || output.rank() != 4 || input.dim(0) != output.dim(0) ||
      BitsOf(input.type) < 8) {
    return false;
  }
  // LowerMoves has less to do for each row.
  if ((build == Slice || build == Join) && output.bytes < kLeastWorthAChain) return false;
  Rearranged layer =
      build(lowering, node, lowering.ImageOf(node.inputs[0]), lowering.ImageOf(node.outputs[0]));
  if (layer == nullptr) return false;
  lowering.Emit(std::move(layer));
  return true;
}

}  // namespace darter::cpu
