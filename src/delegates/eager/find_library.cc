#include "delegates/eager/find_library.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <vector>

#include "base/check.h"
#include "delegates/library.h"

namespace darter::delegates {
namespace {

namespace fs = std::filesystem;

constexpr const char* kInPackage = "libtensorflow_cc.so.2";
constexpr const char* kCLibrary = "libtensorflow.so.2";
constexpr const char* kAdvice =
    "install it with `pip install tensorflow-cpu`, or set DARTER_TENSORFLOW to its library";

std::string Environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool IsFile(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

// A Python in PREFIX/bin has its packages in PREFIX/lib/python3.X.
std::vector<fs::path> LibrariesBeside(const fs::path& bin) {
  std::vector<fs::path> found;
  std::error_code error;
  for (fs::directory_iterator entry(bin / "../lib", error), end; entry != end;
       entry.increment(error)) {
    if (!entry->path().filename().string().starts_with("python3")) continue;
    for (const char* packages : {"site-packages", "dist-packages"}) {
      const fs::path library = entry->path() / packages / "tensorflow" / kInPackage;
      if (IsFile(library)) found.push_back(library);
    }
  }
  return found;
}

}  // namespace

Result<std::string> FindTensorFlow(std::string given) {
  if (given.empty()) given = Environment("DARTER_TENSORFLOW");
  if (!given.empty()) {
    // The loader would search its own folders for a bare name.
    const fs::path path = fs::path(".") / given;
    if (IsFile(path / kInPackage)) return (path / kInPackage).string();
    if (IsFile(path)) return path.string();
    return Unsupported("they need TensorFlow, which is not at {}; {}", given, kAdvice);
  }
  std::istringstream folders(Environment("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (!folder.starts_with('/')) continue;
    const std::vector<fs::path> found = LibrariesBeside(folder);
    if (!found.empty()) return std::ranges::max(found).string();
  }
  if (Library::Open(kCLibrary).ok()) return std::string(kCLibrary);
  return Unsupported("they need TensorFlow; {}", kAdvice);
}

std::vector<std::string> FindTextLibraries(const std::string& library) {
  if (fs::path(library).filename() != kInPackage) return {};
  const fs::path folder =
      (fs::path(library) / "../../tensorflow_text/python/ops").lexically_normal();
  std::vector<std::string> found;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (entry->path().extension() == ".so") found.push_back(entry->path().string());
  }
  return found;
}

}  // namespace darter::delegates
