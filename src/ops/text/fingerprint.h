#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace darter::ops {

// The hash that FarmHash calls Fingerprint64, of a key of at least four bytes.
uint64_t Fingerprint(std::span<const std::byte> key);

}  // namespace darter::ops
