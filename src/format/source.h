#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "darter/graph.h"
#include "darter/status.h"
#include "format/array_reader.h"
#include "format/flat_table.h"
#include "format/graph_storage.h"

namespace darter {

// Finds the arrays and data of a model, wherever they are stored, and ties them to its graph.
class Source final : public ArrayReader {
 public:
  // `path` is empty for a model that is not in a file.
  Source(FlatBuffer& file, std::string path, Graph& graph);

  FlatBuffer& file() { return file_; }
  const FlatTable& model() const { return model_; }
  Graph& graph() { return graph_; }
  bool Spend(uint64_t bytes) { return file_.Spend(bytes); }

  std::span<const std::byte> Aligned(std::span<const std::byte> bytes, size_t alignment) override;

  Result<std::span<const std::byte>> Buffer(uint32_t index) const;
  Result<std::span<const std::byte>> ExternalBuffer(uint32_t id);

 private:
  Result<std::span<const std::byte>> ExternalFile(uint32_t index);

  FlatBuffer& file_;
  std::string path_;
  Graph& graph_;
  FlatTable model_;
  std::vector<std::span<const std::byte>> buffers_;
  FlatTables external_files_;
  std::unordered_map<uint32_t, FlatTable> external_buffers_;
  std::unordered_map<uint32_t, std::span<const std::byte>> mapped_files_;
  std::unordered_map<const std::byte*, std::span<const std::byte>> aligned_copies_;
};

}  // namespace darter
