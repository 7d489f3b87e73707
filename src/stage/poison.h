#pragma once

#include <cstddef>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace darter {

// AddressSanitizer reports any access to poisoned bytes.
#ifdef __SANITIZE_ADDRESS__
inline constexpr bool kSanitized = true;
inline void Poison(const void* at, size_t bytes) { __asan_poison_memory_region(at, bytes); }
inline void Unpoison(const void* at, size_t bytes) { __asan_unpoison_memory_region(at, bytes); }
#else
inline constexpr bool kSanitized = false;
inline void Poison(const void* /*at*/, size_t /*bytes*/) {}
inline void Unpoison(const void* /*at*/, size_t /*bytes*/) {}
#endif

}  // namespace darter
