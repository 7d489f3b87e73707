#include "delegates/eager/opaque_values.h"

#include <cstring>

#include "base/check.h"
#include "exec/services.h"
#include "stage/slot.h"

namespace darter::delegates {

Status OpaqueValues::Export(TensorFlow::Handle value, const Shape& shape, Source source,
                            OpContext& node, int output) {
  Tensor& tensor = node.output(output);
  if (tensor.type == DType::kResource) {
    REQUIRE(shape.elements() == 1, "a resource must be one handle, not {}", shape);
    const size_t place = resource_of_.try_emplace(source, resources_.size()).first->second;
    resources_.resize(resource_of_.size());
    resources_[place] = std::move(value);
    RETURN_IF_ERROR(node.SetShape(output, shape));
    *static_cast<int32_t*>(tensor.data) = -1 - static_cast<int32_t>(place);
    return {};
  }
  std::erase_if(variants_, [](const auto& entry) { return entry.second.block->holders == 1; });
  const uint64_t number = next_variant_++;
  RETURN_IF_ERROR(node.SetShapeAndBytes(output, shape, sizeof(number)));
  RETURN_IF_ERROR(node.services().MakeWritable(tensor, sizeof(number)));
  std::memcpy(tensor.data, &number, sizeof(number));
  variants_[number] = {std::move(value), static_cast<Slot&>(tensor).block};
  return {};
}

Result<TensorFlow::Handle> OpaqueValues::Import(const Tensor& tensor) const {
  if (tensor.type == DType::kResource && tensor.bytes == sizeof(int32_t)) {
    const int32_t place = -1 - *static_cast<const int32_t*>(tensor.data);
    if (place >= 0 && place < std::ssize(resources_)) return resources_[place];
  }
  if (uint64_t number = 0; tensor.type == DType::kVariant && tensor.bytes == sizeof(number)) {
    std::memcpy(&number, tensor.data, sizeof(number));
    if (const auto found = variants_.find(number); found != variants_.end()) {
      return found->second.value;
    }
  }
  return Unsupported("TensorFlow can use only a {} that one of its operators made", tensor.type);
}

}  // namespace darter::delegates
