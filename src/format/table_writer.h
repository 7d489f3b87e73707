#pragma once

#include <flatbuffers/flatbuffer_builder.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace darter {

using TableOffset = flatbuffers::Offset<void>;

// One FlatBuffers table. Its fields are held back until Finish, since a builder cannot start a
// vector or another table inside a table.
class TableWriter {
 public:
  explicit TableWriter(flatbuffers::FlatBufferBuilder& builder) : builder_(&builder) {}

  template <typename T>
    requires std::is_arithmetic_v<T> || std::is_enum_v<T>
  TableWriter& Add(int slot, T value) {
    return AddScalar(slot, std::as_bytes(std::span(&value, 1)));
  }
  template <typename T>
  TableWriter& Add(int slot, std::span<const T> values, size_t alignment = sizeof(T)) {
    return AddVector(slot, std::as_bytes(values), sizeof(T), alignment);
  }
  TableWriter& Add(int slot, const std::vector<int32_t>& values) {
    return Add(slot, std::span(values));
  }
  TableWriter& Add(int slot, std::string_view text);
  // A null offset leaves the field out.
  TableWriter& Add(int slot, TableOffset table);
  TableWriter& Add(int slot, const std::vector<TableOffset>& tables);

  TableOffset Finish();

 private:
  struct Field {
    int slot = 0;
    size_t size = 0;  // Zero for an offset.
    uint64_t bits = 0;
  };

  TableWriter& AddScalar(int slot, std::span<const std::byte> bytes);
  TableWriter& AddVector(int slot, std::span<const std::byte> bytes, size_t element_size,
                         size_t alignment);

  flatbuffers::FlatBufferBuilder* builder_;
  std::vector<Field> fields_;
};

}  // namespace darter
