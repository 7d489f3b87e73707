#pragma once

#include <cstdint>

namespace darter::cpu {

// What a 32-bit word of a product's operand holds. One instruction multiplies words of activations
// by words of weights and adds each result to a 32-bit sum.
enum class Form : uint8_t {
  kFloat,
  kPairs,  // Two int16.
  kQuads,  // Four bytes, on levels with a dot product. Weights are signed.
};
inline constexpr int kForms = 3;

constexpr int ElementsPerWord(Form form) { return 1 << static_cast<int>(form); }
constexpr int ElementBytes(Form form) { return 4 / ElementsPerWord(form); }

// The dot product of x86 takes unsigned activations, and that of Arm signed ones.
#ifdef __aarch64__
inline constexpr bool kQuadsAreSigned = true;
#else
inline constexpr bool kQuadsAreSigned = false;
#endif

}  // namespace darter::cpu
