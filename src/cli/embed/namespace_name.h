#pragma once

#include <string_view>

#include "darter/status.h"

namespace darter::cli {

// Whether the value of --name can name a global namespace.
Status CheckNamespaceName(std::string_view name);

}  // namespace darter::cli
