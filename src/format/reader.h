#pragma once

// Reads .tflite files in place. Every offset is checked against the file, so all views of the graph
// can be read. Whether the graph makes sense is for Validate (graph/validate.h) to say.

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "darter/graph.h"
#include "darter/status.h"

namespace darter {

// Maps the file, and the weight files that it names beneath its folder.
Result<Graph> ReadTfliteFile(const std::string& path);

// `bytes` must outlive the graph, unless `owner` keeps them alive.
Result<Graph> ReadTflite(std::span<const std::byte> bytes,
                         std::shared_ptr<const void> owner = nullptr);

}  // namespace darter
