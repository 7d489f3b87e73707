#pragma once

// The one engine behind the operators that move elements without computing on them.

#include <cstddef>

#include "darter/tensor.h"
#include "ops/layout/walk.h"

namespace darter::ops {

// Copies along the walk, in any order, between tensors of one type other than string. They may be
// the same tensor, if no element is both read and written.
void Copy(const Tensor& from, Tensor& to, Walk walk);

// Sets a box of a tensor of whole-byte elements to the element at `value`.
void Fill(const void* value, Tensor& to, const Shape& box, const Placement& placement);
void Fill(const void* value, Tensor& to);

// Zeroes the bits that follow the last element of a sub-byte tensor.
void ClearUnusedBits(Tensor& tensor);

}  // namespace darter::ops
