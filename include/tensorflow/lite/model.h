#pragma once

#include "tensorflow/lite/interpreter_builder.h"
#include "tensorflow/lite/model_builder.h"
