#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "delegates/eager/tensorflow.h"
#include "stage/block_pool.h"

namespace darter::delegates {

// TensorFlow's resource handles and variants, such as lists, have no bytes that could be copied.
// Between partitions, a tensor of ours holds a number that stands for one.
class OpaqueValues {
 public:
  static bool IsOpaque(DType type) { return type == DType::kResource || type == DType::kVariant; }

  // `source` is where the output is in the model.
  using Source = std::pair<int32_t, int32_t>;
  Status Export(TensorFlow::Handle value, const Shape& shape, Source source, OpContext& node,
                int output);
  Result<TensorFlow::Handle> Import(const Tensor& tensor) const;

 private:
  struct Variant {
    TensorFlow::Handle value;
    BlockRef block;  // That of the number. When nothing else holds it, the value is dead.
  };

  // Numbers of resources are negative, so that none is that of one of the interpreter's.
  std::vector<TensorFlow::Handle> resources_;
  std::map<Source, size_t> resource_of_;
  std::map<uint64_t, Variant> variants_;
  uint64_t next_variant_ = 0;
};

}  // namespace darter::delegates
