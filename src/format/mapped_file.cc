#include "format/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/check.h"

namespace darter {
namespace {

Status CannotOpen(std::string_view path, std::string_view reason) {
  return Fail(StatusCode::kIo, "cannot open '{}': {}", path, reason);
}

Status CannotOpen(std::string_view path) {
  return CannotOpen(path, std::generic_category().message(errno));
}

Result<MappedFile> MapDescriptor(int descriptor, const std::string& path) {
  struct stat facts{};
  if (fstat(descriptor, &facts) != 0) return CannotOpen(path);
  if (S_ISDIR(facts.st_mode)) return CannotOpen(path, "it is a folder");
  if (!S_ISREG(facts.st_mode)) return CannotOpen(path, "it is not a regular file");
  const auto size = static_cast<size_t>(facts.st_size);
  if (size == 0) return MappedFile{};
  void* const data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (data == MAP_FAILED) return CannotOpen(path);
  return MappedFile{.bytes = {static_cast<const std::byte*>(data), size},
                    .owner = {data, [size](void* mapping) { munmap(mapping, size); }}};
}

}  // namespace

Result<MappedFile> MapFile(const std::string& path) {
  REQUIRE(path.find('\0') == std::string::npos, "a file's path cannot hold a NUL character");
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return CannotOpen(path);
  Result<MappedFile> file = MapDescriptor(descriptor, path);
  close(descriptor);
  return file;
}

Result<MappedFile> MapFileBeside(const std::string& neighbor, std::string_view name) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path folder = fs::canonical((fs::path(".") / neighbor).parent_path(), error);
  if (error) return CannotOpen(neighbor, error.message());
  const fs::path target = fs::canonical(folder / name, error);
  if (error) return CannotOpen(name, error.message());
  REQUIRE(std::ranges::mismatch(folder, target).in1 == folder.end(),
          "the weight file '{}' is outside the model's folder", name);
  return MapFile(target.string());
}

}  // namespace darter
