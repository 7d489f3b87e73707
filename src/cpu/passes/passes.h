#pragma once

// Rewrites of a stage's nodes, which run before lowering. They leave every node prepared.

#include "stage/stage.h"

namespace darter::cpu {

// Whether `node` is a DEQUANTIZE of a float16 constant.
bool WidensConstant(const Stage& stage, const StageNode& node);

// Folds those of them whose result is not just the weights of linear operators.
Status FoldFloat16(Stage& stage);

Status CancelTransposes(Stage& stage);
Status DilateInsteadOfBatching(Stage& stage);
Status FoldNarrowImages(Stage& stage);
Status ConvolveBeforeResizing(Stage& stage);
Status QuantizeBeforeMoving(Stage& stage);

}  // namespace darter::cpu
