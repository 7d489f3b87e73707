#include "toolkit/file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <random>

#include "base/check.h"

namespace darter::inline toolkit {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

Status Cannot(std::string_view action, const std::string& path) {
  return Fail(StatusCode::kIo, "cannot {} {}: {}", action, path, std::strerror(errno));
}

bool Store(const std::string& path, const char* mode, std::string_view bytes) {
  std::FILE* const file = std::fopen(path.c_str(), mode);
  if (file == nullptr) return false;
  const bool whole = bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file) == 1;
  return std::fclose(file) == 0 && whole;
}

}  // namespace

Result<std::string> ReadFile(const std::string& path) {
  const File file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (file == nullptr) return Cannot("read", path);
  std::string bytes;
  if (struct stat facts{}; fstat(fileno(file.get()), &facts) == 0) bytes.reserve(facts.st_size);
  std::array<char, 1 << 16> chunk;
  while (const size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    bytes.append(chunk.data(), count);
  }
  if (std::ferror(file.get()) != 0) return Cannot("read", path);
  return bytes;
}

Status WriteFile(const std::string& path, std::string_view bytes) {
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {  // A pipe or a device.
    return Store(path, "wb", bytes) ? Status() : Cannot("write", path);
  }
  if (exists && access(path.c_str(), W_OK) != 0) return Cannot("write", path);
  std::error_code error;
  const std::filesystem::path target = std::filesystem::weakly_canonical(path, error);
  if (error) return Fail(StatusCode::kIo, "cannot write {}: {}", path, error.message());
  const std::string draft =
      target.parent_path() / (".darter-" + std::to_string(std::random_device()()));
  if (Store(draft, "wbx", bytes) &&
      (!exists || chmod(draft.c_str(), old.st_mode & ACCESSPERMS) == 0) &&
      std::rename(draft.c_str(), target.c_str()) == 0) {
    return {};
  }
  const Status failure = Cannot("write", path);
  std::remove(draft.c_str());
  return failure;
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
