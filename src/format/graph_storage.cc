#include "format/graph_storage.h"

#include <algorithm>

namespace darter {

std::span<const std::byte> KeepBytes(Graph& graph, std::span<const std::byte> bytes) {
  const std::shared_ptr<std::byte[]> copy(new std::byte[bytes.size()]);
  std::ranges::copy(bytes, copy.get());
  graph.owners.push_back(copy);
  return {copy.get(), bytes.size()};
}

}  // namespace darter
