#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "darter/status.h"

namespace darter::inline toolkit {

Result<std::string> ReadFile(const std::string& path);
// The file is whole, or as it was: a draft beside it takes its place.
Status WriteFile(const std::string& path, std::string_view bytes);
Status CreateFolder(const std::string& path);

// With its dot, in lower case.
std::string ExtensionOf(const std::string& path);

// `failure`, with its message starting "<subject>: ".
Status About(std::string_view subject, const Status& failure);

template <typename T>
Result<T> About(std::string_view subject, Result<T> result) {
  if (result.ok()) return result;
  return About(subject, result.status());
}

// The unsigned integer of `size` bytes, at most four, at `offset`. Bytes past the end read as zero.
uint32_t FieldAt(std::string_view bytes, size_t offset, size_t size,
                 std::endian order = std::endian::little);

}  // namespace darter::inline toolkit
