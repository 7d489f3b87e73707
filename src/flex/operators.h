#pragma once

// Operators that TensorFlow has and LiteRT lacks, under TensorFlow's names.

#include <span>

#include "darter/operator.h"

namespace darter::flex {

std::span<const Operator> Curves();
// As for TensorListReserve, the custom options are one byte: the type of the items.
std::span<const Operator> ListOperators();

}  // namespace darter::flex
