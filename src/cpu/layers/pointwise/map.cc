#include "cpu/layers/pointwise/map.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cpu/integer_math.h"
#include "cpu/layers/pointwise/broadcast.h"

namespace darter::cpu {
namespace {

// Long enough to pay for a kernel's set-up, and short enough to write out for each call.
constexpr size_t kChunkBytes = 2048;

// An input either has a unit for each of the output, or is a pattern that repeats along every row.
// Patterns are tiled to the length of a chunk, so that kernels see only flat arrays.
class MapLayer final : public Layer {
 public:
  // A unit is a pixel of the output's channels, or else an element.
  MapLayer(std::span<const Image> sources, const Image& result, bool by_pixel, BoundMap map)
      : run_(std::move(map.run)),
        row_units_(by_pixel ? result.width : result.row_elements()),
        unit_bytes_(result.row_bytes() / row_units_),
        scratch_bytes_(RoundUp(map.scratch_bytes, 64)) {
    output = result.operand();
    size_t period = 1;
    for (const Image& image : sources) {
      inputs.push_back(image.operand());
      const size_t units = by_pixel ? image.width : image.row_elements();
      const bool repeats = image.height < result.height || units < row_units_;
      sources_.push_back({.unit_bytes = image.row_bytes() / units, .period = repeats ? units : 0});
      if (repeats) period = std::max(period, units);
      has_patterns_ |= repeats;
    }
    const size_t least = CeilDivide(kChunkBytes, unit_bytes_);
    const size_t whole_vectors = std::lcm(period, kWidestVector);
    chunk_ = RoundUp(least, !by_pixel && whole_vectors <= 2 * least ? whole_vectors : period);
    for (Source& source : sources_) {
      if (!IsTiled(source)) continue;
      source.tile_offset = scratch_bytes_;
      scratch_bytes_ += RoundUp(chunk_ * source.unit_bytes, 64);
    }

    max_parts = static_cast<int32_t>(CeilDivide(row_units_, chunk_));
    constexpr double kCyclesPerPixel = 12;
    cycles_per_row = map.cycles * static_cast<double>(result.row_elements()) +
                     (by_pixel ? kCyclesPerPixel * result.width : 0);
    label = std::move(map.label);
    for (const StageNode* node : map.absorbed) model_nodes.push_back(node->model_node);
  }

  RowRange Needs(int input, RowRange rows) const override {
    return sources_[input].period > 0 ? RowRange{0, 1} : rows;
  }
  size_t ScratchBytes(int32_t /*most_rows*/) const override { return scratch_bytes_; }

  void Run(const LayerCall& call) const override {
    MapCall map{.scratch = call.scratch};
    for (int i = 0; has_patterns_ && i < std::ssize(sources_); ++i) {
      if (sources_[i].period > 0) map.inputs[i] = Pattern(call, i);
    }
    if (call.parts > 1) {
      const RowRange chunks = call.PartOf(max_parts);
      const size_t end = std::min(chunks.end * chunk_, row_units_);
      for (int32_t y = call.rows.begin; y < call.rows.end; ++y) {
        MapUnits(call, y, chunks.begin * chunk_, end, map);
      }
      return;
    }
    for (int32_t y = call.rows.begin; y < call.rows.end;) {
      int32_t rows = std::min(call.rows.end - y, call.output().contiguous(y));
      for (int i = 0; i < std::ssize(sources_); ++i) {
        if (sources_[i].period == 0) rows = std::min(rows, call.input(i).contiguous(y));
      }
      MapUnits(call, y, 0, rows * row_units_, map);
      y += rows;
    }
  }

 private:
  struct Source {
    size_t unit_bytes = 0;
    size_t period = 0;  // In units, and zero unless it is a pattern.
    size_t tile_offset = 0;
  };

  bool IsTiled(const Source& source) const { return source.period > 0 && source.period < chunk_; }

  const std::byte* Pattern(const LayerCall& call, int input) const {
    const Source& source = sources_[input];
    const std::byte* const once = call.input(input).row(0);
    if (!IsTiled(source)) return once;
    std::byte* const tile = call.scratch + source.tile_offset;
    const size_t units = std::min(chunk_, call.rows.size() * row_units_);
    Tile(once, source.period * source.unit_bytes, units * source.unit_bytes, tile);
    return tile;
  }

  // Units are counted from the start of row `y`.
  void MapUnits(const LayerCall& call, int32_t y, size_t begin, size_t end, MapCall& map) const {
    for (size_t at = begin; at < end; at += map.count) {
      for (int i = 0; i < std::ssize(sources_); ++i) {
        if (sources_[i].period > 0) continue;
        map.inputs[i] = call.input(i).row(y) + at * sources_[i].unit_bytes;
      }
      map.output = call.output().row(y) + at * unit_bytes_;
      map.count = has_patterns_ ? std::min(chunk_, end - at) : end - at;
      run_(map);
    }
  }

  std::function<void(const MapCall&)> run_;
  std::vector<Source> sources_;
  size_t row_units_;
  size_t unit_bytes_;
  size_t scratch_bytes_;
  size_t chunk_ = 0;  // In units: a multiple of every period.
  bool has_patterns_ = false;
};

}  // namespace

bool EmitElementwise(Lowering& lowering, std::span<const ValueId> inputs, ValueId output,
                     BoundMap map) {
  if (!map.run) return false;
  const std::optional<Broadcast> broadcast = EmitBroadcast(lowering, inputs, output);
  if (!broadcast) return false;
  lowering.Emit(
      std::make_unique<MapLayer>(broadcast->inputs, broadcast->output, false, std::move(map)));
  return true;
}

void EmitFinish(Lowering& lowering, const Image& input, const Image& output, BoundMap map) {
  lowering.EmitHelper(
      std::make_unique<MapLayer>(std::span(&input, 1), output, false, std::move(map)));
}

bool EmitPixelwise(Lowering& lowering, ValueId input, ValueId output, BoundMap map) {
  if (!map.run) return false;
  Image source = lowering.ImageOf(input);
  if (source.pixel_bytes() < kWidestVector) source = lowering.WithSlack(source);
  lowering.Emit(std::make_unique<MapLayer>(std::span(&source, 1), lowering.ImageOf(output), true,
                                           std::move(map)));
  return true;
}

}  // namespace darter::cpu
