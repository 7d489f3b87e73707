#pragma once

#include <memory>

#include "stage/stage.h"
#include "stage/step.h"

namespace darter {

// Runs the eval of a prepared node of `stage`. Both must outlive it.
std::unique_ptr<Kernel> NewReferenceKernel(Stage& stage, const StageNode& node, void* state);

}  // namespace darter
