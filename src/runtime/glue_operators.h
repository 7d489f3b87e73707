#pragma once

// Operators that no model names. A Program adds them.

#include "darter/operator.h"

namespace darter {

// Passes a value into or out of an inlined subgraph.
extern const Operator kForward;
// Copies input 1 over input 0, a variable tensor.
extern const Operator kWriteVariableTensor;
// Input 0, with the rows of input 1 in place of the row that input 2 names.
extern const Operator kReplaceRow;
// The RowWindow of input 0 for the index in input 1.
extern const Operator kRowWindow;
// Input 0 is FULLY_CONNECTED of that window of input 1, for the index in input 2. Gives the
// products of that row.
extern const Operator kGatherProducts;

// The few rows of a sequence that are multiplied along with the one that an index names.
struct RowWindow {
  // `count` is positive. An index that is out of range has the nearest window.
  static RowWindow Around(int32_t index, int32_t count);

  int32_t first;
  int32_t size;  // The same for every index.
};

}  // namespace darter
