#pragma once

#include <cstdint>
#include <span>

#include "cpu/kernels/epilogue.h"
#include "cpu/layers/convolution.h"
#include "cpu/weight_cache.h"

namespace darter::cpu {

// How a kernel starts and ends the sums of some columns.
struct Ending {
  Epilogue epilogue;
  const int32_t* fields = nullptr;
};

// Whether kernels give the reference's results. Those of 8-bit inputs wrap as it does, but it sums
// 16-bit inputs in 64 bits.
bool SumsAreExact(const Convolution& convolution, std::span<const WeightSums> sums);

// Column c is output channel c modulo their count, since a tile may hold several pixels as one.
class EndingWriter {
 public:
  // For at most `vectors` vectors in all. `operand_zero_point` is that of integer activations.
  static Result<EndingWriter> Create(Stage& stage, const Convolution& convolution, int32_t lanes,
                                     int64_t vectors, int32_t operand_zero_point);

  // `sums` has every column of integer weights.
  Ending Write(int32_t first_column, int32_t columns, std::span<const WeightSums> sums);

 private:
  EndingWriter(const Convolution& convolution, int32_t lanes, int32_t zero_point, int32_t* memory)
      : convolution_(&convolution), lanes_(lanes), operand_zero_point_(zero_point), next_(memory) {}

  struct Columns;

  Columns ColumnsFrom(int32_t first_column) const;
  Epilogue WriteAny(int32_t first_column, int32_t count, std::span<const WeightSums> sums) const;
  Epilogue WriteFloats(int32_t first_column, int32_t count) const;
  Epilogue WriteRescale(int32_t first_column, std::span<const WeightSums> sums) const;
  Epilogue WriteWide(int32_t first_column, int32_t count) const;
  Epilogue WriteDequantize(int32_t first_column, std::span<const WeightSums> sums) const;

  const Convolution* convolution_;
  int32_t lanes_;
  int32_t operand_zero_point_;
  int32_t* next_;
};

}  // namespace darter::cpu
