#pragma once

#include <string>

namespace tflite {

using std::string;

}  // namespace tflite
