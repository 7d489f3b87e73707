#include "toolkit/file.h"

#include <array>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "base/check.h"

namespace darter::inline toolkit {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

Status Cannot(std::string_view action, const std::string& path) {
  return Fail(StatusCode::kIo, "cannot {} {}: {}", action, path, std::strerror(errno));
}

}  // namespace

Result<std::string> ReadFile(const std::string& path) {
  const File file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (file == nullptr) return Cannot("read", path);
  std::string bytes;
  std::array<char, 1 << 16> chunk;
  while (const size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    bytes.append(chunk.data(), count);
  }
  if (std::ferror(file.get()) != 0) return Cannot("read", path);
  return bytes;
}

Status WriteFile(const std::string& path, std::string_view bytes) {
  const File file(std::fopen(path.c_str(), "wb"), std::fclose);
  if (file == nullptr || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
      std::fflush(file.get()) != 0) {
    return Cannot("write", path);
  }
  return {};
}

Status CreateFolder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  return error ? Fail(StatusCode::kIo, "cannot create {}: {}", path, error.message()) : Status();
}

std::string ExtensionOf(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

Status About(std::string_view subject, const Status& failure) {
  return Fail(failure.code(), "{}: {}", subject, failure.message());
}

uint32_t FieldAt(std::string_view bytes, size_t offset, size_t size, std::endian order) {
  uint32_t value = 0;
  for (size_t i = 0; i < size && offset + i < bytes.size(); ++i) {
    const size_t place = order == std::endian::little ? i : size - 1 - i;
    value |= uint32_t{static_cast<uint8_t>(bytes[offset + i])} << (8 * place);
  }
  return value;
}

}  // namespace darter::inline toolkit
