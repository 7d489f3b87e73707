#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "darter/status.h"

namespace darter::cpu {

// Instruction-set levels, slowest first, spelled as users and the build spell them.
enum class Isa : uint8_t { portable, sse2, avx2, avxvnni, avx512, avx512vnni, neon, neondot };

std::string_view Name(Isa isa);

// The best level that is built, runs here, and is not above `cap` or, if that is empty, DARTER_ISA.
Result<Isa> ChooseIsa(std::string_view cap);

// The largest cache that a core does not share.
size_t CoreCacheBytes();

}  // namespace darter::cpu
