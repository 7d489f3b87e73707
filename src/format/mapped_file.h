#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "darter/status.h"

namespace darter {

// A read-only mapping, which lasts as long as any copy of `owner`.
struct MappedFile {
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;
};

Result<MappedFile> MapFile(const std::string& path);

// Maps `name`, which must lead, after following links, to a file beneath the folder of `neighbor`.
Result<MappedFile> MapFileBeside(const std::string& neighbor, std::string_view name);

}  // namespace darter
