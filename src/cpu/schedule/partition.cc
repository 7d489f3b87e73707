#include "cpu/schedule/partition.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <unordered_map>

#include "cpu/integer_math.h"
#include "cpu/isa.h"

namespace darter::cpu {
namespace {

constexpr int kLongestChain = 16;

// Costs, in cycles.
constexpr double kCall = 60;
constexpr double kWorthACall = 1500;
constexpr double kForkAndJoin = 1500;
constexpr double kWorthAThread = 4000;
constexpr double kCachedByte = 0.02;    // Written, then read from the core's own cache.
constexpr double kSpilledByte = 0.10;   // The same through a shared cache.
constexpr double kStreamedByte = 0.04;  // A weight that is not in the core's own cache.

class Partitioner {
 public:
  Partitioner(std::span<const LayerPtr> layers, const std::vector<bool>& escapes, int threads)
      : layers_(layers), threads_(threads), sources_(layers.size()), last_reader_(layers.size()) {
    std::unordered_map<ValueId, int> writers;
    for (int i = 0; i < std::ssize(layers); ++i) {
      last_reader_[i] = escapes[i] ? kOutside : i;
      for (const Layer::Operand& input : layers[i]->inputs) {
        const auto found = writers.find(input.value);
        const int source = found == writers.end() ? -1 : found->second;
        sources_[i].push_back(source);
        if (source < 0) continue;
        const bool same_rows = input.layout == layers[source]->output.layout;
        last_reader_[source] = std::max(last_reader_[source], same_rows ? i : kOutside);
      }
      writers[layers[i]->output.value] = i;
    }
  }

  std::vector<ChainChoice> Choose() {
    // best[i] is for the first i layers, and has the last chain among them.
    std::vector<Estimate> best(layers_.size() + 1);
    best[0].cycles = 0;
    for (int last = 0; last < std::ssize(layers_); ++last) {
      earliest_ = last;
      while (earliest_ > std::max(last + 1 - kLongestChain, 0) &&
             MayBeInside(earliest_ - 1, last)) {
        --earliest_;
      }
      rows_behind_.clear();
      for (int first = last; first >= earliest_; --first) {
        Estimate estimate = BestSplit(first, last);
        estimate.cycles += best[first].cycles;
        if (estimate.cycles < best[last + 1].cycles) best[last + 1] = estimate;
      }
    }
    std::vector<ChainChoice> chains;
    for (size_t end = layers_.size(); end > 0; end -= best[end].chain.length) {
      chains.push_back(best[end].chain);
    }
    std::ranges::reverse(chains);
    return chains;
  }

 private:
  static constexpr int kOutside = std::numeric_limits<int>::max();
  using RowsPerLayer = std::array<int32_t, kLongestChain>;

  struct Behind {
    int32_t count;
    RowsPerLayer rows;
  };

  struct Estimate {
    double cycles = std::numeric_limits<double>::infinity();
    ChainChoice chain;
  };

  const RowLayout& layout(int layer) const { return layers_[layer]->output.layout; }

  bool MayBeInside(int layer, int last) const {
    return last_reader_[layer] <= last && layout(layer).batches == layout(last).batches;
  }

  // How many rows of each layer, from `earliest_` on, go into `count` from the middle of the last.
  RowsPerLayer RowsBehind(int last, int32_t count) {
    const auto known = std::ranges::find(rows_behind_, count, &Behind::count);
    if (known != rows_behind_.end()) return known->rows;
    std::array<RowRange, kLongestChain> ranges{};
    RowsPerLayer rows{};
    const int32_t begin = (layout(last).height - count) / 2;
    ranges[last - earliest_] = {begin, begin + count};
    for (int layer = last; layer >= earliest_; --layer) {
      const RowRange range = ranges[layer - earliest_];
      rows[layer - earliest_] = range.size();
      for (int i = 0; i < std::ssize(sources_[layer]) && !range.empty(); ++i) {
        const int source = sources_[layer][i] - earliest_;
        if (source >= 0) ranges[source] = ranges[source].Hull(layers_[layer]->Needs(i, range));
      }
    }
    rows_behind_.push_back({count, rows});
    return rows;
  }

  Estimate BestSplit(int first, int last) {
    int64_t step_rows = 1;
    double image_cycles = 0;
    for (int i = first; i <= last; ++i) {
      image_cycles += layers_[i]->cycles_per_row * layout(i).height;
      if (layout(i).height == 1) continue;  // It runs once, whatever the step.
      step_rows = std::max(
          step_rows,
          CeilDivide(int64_t{layers_[i]->good_rows} * layout(last).height, layout(i).height));
    }
    const double passes = std::max(image_cycles / (kWorthACall * (last - first + 1)), 1.0);
    step_rows = std::max(step_rows, static_cast<int64_t>(layout(last).height / passes));
    Estimate best = Cost(first, last, step_rows, 1, false);
    const auto tasks =
        static_cast<int64_t>(std::min<double>(threads_, best.cycles / kWorthAThread));
    for (const bool by_parts : {false, true}) {
      const int64_t pieces =
          by_parts ? layers_[last]->max_parts : int64_t{layout(last).batches} * layout(last).height;
      if (std::min(tasks, pieces) < 2) continue;
      const Estimate estimate = Cost(first, last, step_rows, std::min(tasks, pieces), by_parts);
      if (estimate.cycles < best.cycles) best = estimate;
    }
    return best;
  }

  // Of the busiest task.
  Estimate Cost(int first, int last, int64_t wanted_rows, int64_t tasks, bool by_parts) {
    const RowLayout& output = layout(last);
    const int64_t task_rows =
        CeilDivide(int64_t{output.batches} * output.height, by_parts ? 1 : tasks);
    const auto band_rows = static_cast<int32_t>(std::min<int64_t>(task_rows, output.height));
    const double bands = static_cast<double>(task_rows) / band_rows;
    const int64_t passes = std::max<int64_t>((band_rows + wanted_rows / 2) / wanted_rows, 1);
    const auto step_rows = static_cast<int32_t>(CeilDivide(band_rows, passes));
    const RowsPerLayer in_band = RowsBehind(last, band_rows);
    const RowsPerLayer in_pass = RowsBehind(last, step_rows);

    double work = 0;
    double weight_bytes = 0;
    double ring_bytes = 0;
    double inner_bytes = 0;
    for (int i = first; i <= last; ++i) {
      const Layer& layer = *layers_[i];
      const double share =
          by_parts && i == last ? 1.0 * CeilDivide(layer.max_parts, tasks) / layer.max_parts : 1;
      work += share * layer.cycles_per_row * in_band[i - earliest_] + kCall * passes;
      weight_bytes += share * layer.weight_bytes;
      ring_bytes += share * layout(i).row_bytes * in_pass[i - earliest_];
      if (i < last) inner_bytes += 1.0 * layout(i).row_bytes * in_band[i - earliest_];
    }

    // The share of a working set that misses a cache rises from half its size to twice it.
    const auto missing = [&](double bytes) {
      return std::clamp((bytes / cache_bytes_ - 0.5) / 1.5, 0.0, 1.0);
    };
    const double output_bytes = 1.0 * output.row_bytes * task_rows;
    const double output_missing = by_parts ? 1 : missing(3 * output_bytes);
    const double rereads = (bands * passes - 1) * missing(ring_bytes + weight_bytes);
    const double cycles = bands * (work + inner_bytes * missing(ring_bytes) * kSpilledByte) +
                          weight_bytes * (1 + rereads) * kStreamedByte +
                          output_bytes * std::lerp(kCachedByte, kSpilledByte, output_missing) +
                          (tasks > 1 ? kForkAndJoin : 0);
    return {cycles,
            {static_cast<size_t>(last - first + 1),
             {step_rows, static_cast<int32_t>(tasks), by_parts}}};
  }

  std::span<const LayerPtr> layers_;
  int threads_;
  double cache_bytes_ = static_cast<double>(CoreCacheBytes());
  std::vector<std::vector<int>> sources_;  // The layer behind each input, or -1.
  std::vector<int> last_reader_;
  // For the layer at which the chains being tried end.
  int earliest_ = 0;
  std::vector<Behind> rows_behind_;
};

}  // namespace

std::vector<ChainChoice> Partition(std::span<const LayerPtr> layers,
                                   const std::vector<bool>& escapes, int threads) {
  return Partitioner(layers, escapes, threads).Choose();
}

}  // namespace darter::cpu
