#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include "tensorflow/lite/c/common.h"

namespace tflite {

template <typename T>
constexpr TfLiteType typeToTfLiteType() {
  using std::is_same_v;
  if (is_same_v<T, bool>) return kTfLiteBool;
  if (is_same_v<T, int8_t>) return kTfLiteInt8;
  if (is_same_v<T, uint8_t>) return kTfLiteUInt8;
  if (is_same_v<T, int16_t>) return kTfLiteInt16;
  if (is_same_v<T, uint16_t>) return kTfLiteUInt16;
  if (is_same_v<T, int32_t>) return kTfLiteInt32;
  if (is_same_v<T, uint32_t>) return kTfLiteUInt32;
  if (is_same_v<T, int64_t>) return kTfLiteInt64;
  if (is_same_v<T, uint64_t>) return kTfLiteUInt64;
  if (is_same_v<T, TfLiteFloat16>) return kTfLiteFloat16;
  if (is_same_v<T, TfLiteBFloat16>) return kTfLiteBFloat16;
  if (is_same_v<T, float>) return kTfLiteFloat32;
  if (is_same_v<T, double>) return kTfLiteFloat64;
  if (is_same_v<T, std::complex<float>>) return kTfLiteComplex64;
  if (is_same_v<T, std::complex<double>>) return kTfLiteComplex128;
  return kTfLiteNoType;
}

}  // namespace tflite
