#pragma once

// The sides that need no Python. These run in the child.

#include <memory>
#include <string>

#include "diff/sides/runtime.h"

namespace darter::diff {

std::unique_ptr<Runtime> OpenMicro();
Result<std::unique_ptr<Runtime>> OpenNamed(const std::string& name, const SideOptions& options);
Result<std::unique_ptr<Runtime>> OpenLibrary(const std::string& path, const SideOptions& options);

}  // namespace darter::diff
