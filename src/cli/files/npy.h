#pragma once

#include <string>
#include <string_view>

#include "toolkit/array.h"

namespace darter::cli {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// Gives row-major, little-endian elements, however they are stored.
Result<Array> DecodeNpy(std::string file);

// Writes the stored values, which are not dequantized.
Status WriteNpy(const std::string& path, const Tensor& tensor);

}  // namespace darter::cli
