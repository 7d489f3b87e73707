#pragma once

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace darter::cpu {

// Makes this thread treat floats below 2^-126 as zero, as LiteRT does. Dead channels of trained
// models are full of them, and Intel cores take a hundred cycles to multiply one.
class FlushDenormals {
 public:
#if defined(__x86_64__)
  FlushDenormals() { _mm_setcsr(saved_ | kFlushResults | kFlushOperands); }
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  static constexpr unsigned kFlushResults = 0x8000;
  static constexpr unsigned kFlushOperands = 0x40;

  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace darter::cpu
