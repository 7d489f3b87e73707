#pragma once

#include <random>

#include "darter/diff.h"
#include "darter/graph.h"
#include "diff/values.h"

namespace darter::diff {

// The same seed gives the same values on every platform.
class RandomInputs {
 public:
  RandomInputs(const Graph& graph, const Options& options);

  // Takes the type and quantization of `like`.
  Result<Array> Next(const Tensor& like, const Shape& shape);

 private:
  double Uniform(double low, double high);
  std::pair<double, double> StoredRange(DType type) const;
  std::string Words();

  std::mt19937_64 random_;
  std::optional<std::pair<double, double>> range_;
  int32_t num_indices_ = 100;
};

}  // namespace darter::diff
