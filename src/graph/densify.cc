#include "graph/densify.h"

#include <cstring>

#include "darter/packed_views.h"
#include "ops/layout/walk.h"

namespace darter {
namespace {

// The stored elements are the leaves of a tree with one level per traversed axis.
class Expander {
 public:
  Expander(const TensorInfo& sparse, void* dense)
      : sparsity_(*sparse.sparsity), stored_(sparse.tensor), dense_(sparse.tensor) {
    dense_.data = dense;
    const int rank = stored_.rank();
    ops::Placement placement = ops::Placement::In(stored_.shape);
    // A step along an axis that is cut into blocks passes a whole block.
    for (int level = static_cast<int>(sparsity_.axes.size()) - 1; level >= 0; --level) {
      const int axis = sparsity_.traversal_order[level];
      int64_t& stride = placement.strides[axis < rank ? axis : sparsity_.block_map[axis - rank]];
      strides_[level] = stride;
      if (axis >= rank) stride *= sparsity_.axes[level].dense_size;
    }
  }

  // `entry` counts the nodes of this level, and `offset` is where its subtree starts in the result.
  void Expand(size_t level, int64_t entry, int64_t offset) {
    if (level == sparsity_.axes.size()) return Store(entry, offset);
    const Sparsity::Axis& axis = sparsity_.axes[level];
    if (axis.segments.empty()) {
      for (int64_t i = 0; i < axis.dense_size; ++i) {
        Expand(level + 1, entry * axis.dense_size + i, offset + i * strides_[level]);
      }
    } else {
      for (int64_t i = axis.segments[entry]; i < axis.segments[entry + 1]; ++i) {
        Expand(level + 1, i, offset + axis.indices[i] * strides_[level]);
      }
    }
  }

 private:
  void Store(int64_t from, int64_t to) {
    if (const size_t size = BitsOf(stored_.type) / 8; size > 0) {
      std::memcpy(dense_.raw().data() + to * size, stored_.raw().data() + from * size, size);
    } else {
      SubByteView(dense_).Set(to, SubByteView(stored_)[from]);
    }
  }

  const Sparsity& sparsity_;
  const Tensor& stored_;
  Tensor dense_;
  int64_t strides_[2 * kMaxRank] = {};
};

}  // namespace

void Densify(const TensorInfo& sparse, void* dense) {
  const Tensor& tensor = sparse.tensor;
  if (tensor.elements() == 0) return;
  std::memset(dense, 0, *ByteSize(tensor.type, tensor.shape));
  Expander(sparse, dense).Expand(0, 0, 0);
}

}  // namespace darter
