#pragma once

// The opaque types are the plain structs under other names.

#include "abi/context.h"
#include "tensorflow/lite/c/common.h"

namespace darter::abi {

inline TfLiteOpaqueContext* Opaque(TfLiteContext* context) {
  return reinterpret_cast<TfLiteOpaqueContext*>(context);
}
inline TfLiteOpaqueNode* Opaque(TfLiteNode* node) {
  return reinterpret_cast<TfLiteOpaqueNode*>(node);
}
inline TfLiteOpaqueTensor* Opaque(TfLiteTensor* tensor) {
  return reinterpret_cast<TfLiteOpaqueTensor*>(tensor);
}

inline Context* Plain(const TfLiteOpaqueContext* context) {
  return &abi::Context::Of(reinterpret_cast<const TfLiteContext*>(context));
}
inline TfLiteNode* Plain(const TfLiteOpaqueNode* node) {
  return reinterpret_cast<TfLiteNode*>(const_cast<TfLiteOpaqueNode*>(node));
}
inline TfLiteTensor* Plain(const TfLiteOpaqueTensor* tensor) {
  return reinterpret_cast<TfLiteTensor*>(const_cast<TfLiteOpaqueTensor*>(tensor));
}

}  // namespace darter::abi
