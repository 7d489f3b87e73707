#pragma once

// Gives a graph values of its own to point to.

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "darter/graph.h"

namespace darter {

template <typename T>
const T& Keep(Graph& graph, T value) {
  const auto kept = std::make_shared<const T>(std::move(value));
  graph.owners.push_back(kept);
  return *kept;
}

// The copy is aligned for any element type, and its address is not null even if it is empty.
std::span<const std::byte> KeepBytes(Graph& graph, std::span<const std::byte> bytes);

// `bytes` must be aligned for T.
template <typename T>
std::span<const T> ElementsOf(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

template <typename T>
std::span<const T> KeepCopy(Graph& graph, std::span<const T> values) {
  if (values.empty()) return {};
  return ElementsOf<T>(KeepBytes(graph, std::as_bytes(values)));
}

inline std::string_view KeepCopy(Graph& graph, std::string_view text) {
  return {KeepCopy(graph, std::span(text)).data(), text.size()};
}

// Makes `tensor` a constant. Nothing writes to it, despite the type of Tensor::data.
inline void SetConstantData(Tensor& tensor, std::span<const std::byte> bytes) {
  tensor.data = const_cast<std::byte*>(bytes.data());
  tensor.bytes = bytes.size();
}

}  // namespace darter
