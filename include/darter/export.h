#pragma once

// Marks what the shared library exports; everything else is hidden.
#if defined(__cplusplus) && !defined(__clang__)
// GCC 12 cannot parse the other spelling beside [[nodiscard]].
#define DARTER_API [[gnu::visibility("default")]]
#else
#define DARTER_API __attribute__((visibility("default")))
#endif
