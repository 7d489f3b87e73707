#pragma once

#include <memory>

#include "darter/delegate.h"

namespace darter::delegates {

// Runs on TensorFlow the Flex nodes that the CPU cannot, for one interpreter. The library is opened
// when the first of them is about to run.
std::shared_ptr<Delegate> NewEagerDelegate(EagerOptions options);

}  // namespace darter::delegates
