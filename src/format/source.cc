#include "format/source.h"

#include <utility>

#include "base/check.h"
#include "format/mapped_file.h"
#include "format/rules.h"
#include "format/schema.h"

namespace darter {

Source::Source(FlatBuffer& file, std::string path, Graph& graph)
    : file_(file),
      path_(std::move(path)),
      graph_(graph),
      model_(file.root()),
      external_files_(model_.Tables(schema::model::kExternalFiles)) {
  const FlatTables buffers = model_.Tables(schema::model::kBuffers);
  buffers_.reserve(buffers.size());
  for (size_t i = 0; i < buffers.size(); ++i) {
    buffers_.push_back(ReadBufferData(file, buffers[i]));
  }
  const FlatTables external = model_.Tables(schema::model::kExternalBuffers);
  for (size_t i = 0; i < external.size(); ++i) {
    external_buffers_.emplace(external[i].Scalar<uint32_t>(schema::external_buffer::kId),
                              external[i]);
  }
}

std::span<const std::byte> Source::Aligned(std::span<const std::byte> bytes, size_t alignment) {
  if (reinterpret_cast<uintptr_t>(bytes.data()) % alignment == 0) return bytes;
  if (bytes.empty()) return {};
  std::span<const std::byte>& copy = aligned_copies_[bytes.data()];
  if (copy.size() != bytes.size() && Spend(bytes.size())) copy = KeepBytes(graph_, bytes);
  return copy;
}

Result<std::span<const std::byte>> Source::Buffer(uint32_t index) const {
  if (index == 0) return std::span<const std::byte>();
  REQUIRE(index < buffers_.size(), "buffer {} is not one of the model's {}", index,
          buffers_.size());
  return buffers_[index];
}

Result<std::span<const std::byte>> Source::ExternalBuffer(uint32_t id) {
  using enum schema::external_buffer::Slot;
  const auto found = external_buffers_.find(id);
  REQUIRE(found != external_buffers_.end(), "the model lists no external buffer {}", id);
  const FlatTable& table = found->second;
  if (const std::string_view packing = table.String(kPacking);
      !packing.empty() && packing != "unpacked") {
    return Unsupported("external buffer {} has the unknown packing '{}'", id, packing);
  }
  ASSIGN_OR_RETURN(const auto file, ExternalFile(table.Scalar<uint32_t>(kFile)));
  const auto offset = table.Scalar<uint64_t>(kOffset);
  const auto size = table.Scalar<uint64_t>(kSize);
  REQUIRE(offset <= file.size() && size <= file.size() - offset,
          "the {} bytes at offset {} are outside their weight file of {} bytes", size, offset,
          file.size());
  return file.subspan(offset, size);
}

Result<std::span<const std::byte>> Source::ExternalFile(uint32_t index) {
  if (const auto found = mapped_files_.find(index); found != mapped_files_.end()) {
    return found->second;
  }
  REQUIRE(index < external_files_.size(), "weight file {} is not one of the model's {}", index,
          external_files_.size());
  const std::string_view name = external_files_[index].String(schema::external_file::kName);
  REQUIRE(!path_.empty(), "its data is in the file '{}', so the model must be opened by its path",
          name);
  ASSIGN_OR_RETURN(MappedFile file, MapFileBeside(path_, name));
  file_.Allow(file.bytes.size());
  graph_.owners.push_back(std::move(file.owner));
  return mapped_files_[index] = file.bytes;
}

}  // namespace darter
