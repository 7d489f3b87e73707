#pragma once

#include <string>
#include <vector>

#include "darter/status.h"

namespace darter::cli {

struct ZipEntry {
  std::string name;
  std::string bytes;
};

// The files of an archive, which may have been appended to something else.
Result<std::vector<ZipEntry>> ReadZip(const std::string& path);

}  // namespace darter::cli
