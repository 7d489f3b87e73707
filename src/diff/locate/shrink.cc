#include "diff/locate/shrink.h"

#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "diff/measure.h"

namespace darter::diff {
namespace {

constexpr int kMaxTrials = 2000;
constexpr int kMaxSideFailures = 4;  // Each may take a whole timeout.
// The tolerance falls with a tensor's peak, so the fault could give way to mere rounding.
constexpr double kLeastShareOfError = 1.0 / 16;

class Shrinker {
 public:
  Shrinker(Reproducer reproducer, std::optional<Case> twin, const Judges& judges)
      : best_(std::move(reproducer)), twin_(std::move(twin)), judges_(judges) {}

  Reproducer Shrink() && {
    Reproducer whole{best_.faulty};
    const Result<Difference> fault = Try(whole, twin_);
    if (!fault.ok() || fault->agrees()) return std::move(best_);
    least_error_ = fault->nans + fault->infinities > 0 || !fault->layout.empty()
                       ? std::numeric_limits<double>::infinity()
                       : kLeastShareOfError * fault->worst_absolute;
    for (bool shrank = true; std::exchange(shrank, false);) {
      for (const Dimension& dimension : DimensionsOf(best_.faulty)) {
        shrank = Trim(dimension) || shrank;
      }
    }
    return std::move(best_);
  }

 private:
  struct Axes {
    std::vector<TensorAxis> own;
    std::vector<TensorAxis> twin;
  };

  // Takes slices off either end. Powers of two keep a strided window on the same values.
  bool Trim(const Dimension& dimension) {
    const Axes axes{AxesOf(best_.faulty, dimension),
                    twin_ ? AxesOf(*twin_, dimension) : std::vector<TensorAxis>()};
    if (axes.own.empty()) return false;
    int32_t extent = dimension.extent;
    for (auto step = static_cast<int32_t>(std::bit_floor<uint32_t>(extent)); step > 0;) {
      if (step < extent && (Keep(axes, 0, extent - step) || Keep(axes, step, extent - step))) {
        extent -= step;
      } else {
        step /= 2;
      }
    }
    return extent < dimension.extent;
  }

  // Crops the best case so far, if the fault still shows then.
  bool Keep(const Axes& axes, int32_t first, int32_t count) {
    if (++trials_ > kMaxTrials || side_failures_ == kMaxSideFailures) return false;
    Result<Case> own = Cropped(best_.faulty, axes.own, first, count, judges_.kernels);
    if (!own.ok()) return false;
    std::optional<Case> twin;
    if (twin_) {
      Result<Case> cropped = Cropped(*twin_, axes.twin, first, count, judges_.kernels);
      if (!cropped.ok()) return false;
      twin = *std::move(cropped);
    }
    Reproducer smaller{*std::move(own)};
    const Result<Difference> fault = Try(smaller, twin);
    side_failures_ += fault.ok() ? 0 : 1;
    if (!fault.ok() || !IsTheSame(*fault)) return false;
    best_ = std::move(smaller);
    twin_ = std::move(twin);
    return true;
  }

  bool IsTheSame(const Difference& fault) const {
    if (fault.agrees()) return false;
    if (std::isinf(least_error_)) return fault.nans + fault.infinities > 0 || !fault.layout.empty();
    return fault.layout.empty() && fault.worst_absolute >= least_error_;
  }

  // Sets what the reproducer expects, and returns how far the subject is from it.
  Result<Difference> Try(Reproducer& reproducer, const std::optional<Case>& twin) const {
    const Case& faulty = reproducer.faulty;
    const Case& right = twin ? *twin : faulty;
    ASSIGN_OR_RETURN(reproducer.expected, judges_.reference.Run(right.graph, right.inputs));
    ASSIGN_OR_RETURN(const auto actual, judges_.subject.Run(faulty.graph, faulty.inputs));
    Difference difference;
    for (size_t run = 0; run < actual.size(); ++run) {
      for (size_t i = 0; i < actual[run].size(); ++i) {
        difference.Add(Measure(reproducer.expected[run][i], actual[run][i], judges_.tolerance));
      }
    }
    return difference;
  }

  Reproducer best_;
  std::optional<Case> twin_;
  const Judges& judges_;
  double least_error_ = 0;  // Infinite for a fault that has no size.
  int trials_ = 0;
  int side_failures_ = 0;
};

}  // namespace

Reproducer Shrunk(Reproducer reproducer, std::optional<Case> twin, const Judges& judges) {
  return Shrinker(std::move(reproducer), std::move(twin), judges).Shrink();
}

}  // namespace darter::diff
