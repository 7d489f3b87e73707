#include "format/table_writer.h"

#include <cstring>
#include <stdexcept>

namespace darter {
namespace {

// The builder only asserts its limit, past which its offsets wrap.
void RequireRoom(const flatbuffers::FlatBufferBuilder& builder, size_t bytes) {
  constexpr size_t kMargin = 1 << 16;  // For a table's fields, and padding.
  if (builder.GetSize() + bytes + kMargin > FLATBUFFERS_MAX_BUFFER_SIZE) {
    throw std::length_error("a FlatBuffer holds less than 2 GiB");
  }
}

}  // namespace

TableWriter& TableWriter::Add(int slot, std::string_view text) {
  RequireRoom(*builder_, text.size());
  return Add(slot, builder_->CreateString(text.empty() ? "" : text.data(), text.size()).Union());
}

TableWriter& TableWriter::Add(int slot, TableOffset table) {
  fields_.push_back({.slot = slot, .bits = table.o});
  return *this;
}

TableWriter& TableWriter::Add(int slot, const std::vector<TableOffset>& tables) {
  RequireRoom(*builder_, tables.size() * sizeof(TableOffset));
  return Add(slot, builder_->CreateVector(tables).Union());
}

TableWriter& TableWriter::AddScalar(int slot, std::span<const std::byte> bytes) {
  Field& field = fields_.emplace_back(Field{.slot = slot, .size = bytes.size()});
  std::memcpy(&field.bits, bytes.data(), bytes.size());
  return *this;
}

TableWriter& TableWriter::AddVector(int slot, std::span<const std::byte> bytes, size_t element_size,
                                    size_t alignment) {
  RequireRoom(*builder_, bytes.size());
  const size_t count = bytes.size() / element_size;
  builder_->StartVector(count, element_size, alignment);
  builder_->PushBytes(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  return Add(slot, TableOffset(builder_->EndVector(count)));
}

TableOffset TableWriter::Finish() {
  RequireRoom(*builder_, 0);
  const flatbuffers::uoffset_t start = builder_->StartTable();
  for (const Field& field : fields_) {
    const flatbuffers::voffset_t entry = flatbuffers::FieldIndexToOffset(field.slot);
    if (field.size == 0) {
      builder_->AddOffset(entry, TableOffset(static_cast<uint32_t>(field.bits)));
    } else if (field.size == sizeof(uint8_t)) {
      builder_->AddElement(entry, static_cast<uint8_t>(field.bits));
    } else if (field.size == sizeof(uint32_t)) {
      builder_->AddElement(entry, static_cast<uint32_t>(field.bits));
    } else {
      builder_->AddElement(entry, field.bits);
    }
  }
  return {builder_->EndTable(start)};
}

}  // namespace darter
