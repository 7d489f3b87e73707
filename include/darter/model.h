#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "darter/export.h"
#include "darter/graph.h"
#include "darter/status.h"

namespace darter {

// A verified graph and the weights packed for it. Copies share both, any number of interpreters
// and threads may use one, and an interpreter keeps its model alive.
class DARTER_API Model {
 public:
  // Maps the file, which must not change while the model lives.
  static Result<Model> FromFile(const std::string& path);
  // `bytes` must outlive the model, unless `owner` keeps them alive.
  static Result<Model> FromBytes(std::span<const std::byte> bytes,
                                 std::shared_ptr<const void> owner = nullptr);
  static Result<Model> FromGraph(Graph graph);

  const Graph& graph() const;

  struct Shared;
  Shared& shared() const { return *shared_; }

 private:
  explicit Model(std::shared_ptr<Shared> shared) : shared_(std::move(shared)) {}

  std::shared_ptr<Shared> shared_;
};

// The graph as a .tflite file.
DARTER_API Result<std::vector<std::byte>> WriteTflite(const Graph& graph);

}  // namespace darter
