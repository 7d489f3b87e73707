#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstring>
#include <string>
#include <vector>

#include "darter/c_api.h"
#include "darter/graph_builder.h"
#include "darter/model.h"

namespace darter::c_api {

using Floats = std::vector<float>;

// y = 2 * (x + x) on [-1], in two nodes, with the signature "scale". Tensor 1 is x + x.
GraphBuilder Quadruple();
// `count` nodes of the custom operator "Mine" in a row, on one float32 [-1] input.
GraphBuilder Custom(int count, std::string_view options = {});

Floats Read(const TfLiteTensor* tensor);
TfLiteStatus Write(TfLiteTensor* tensor, const Floats& values);

// A program that uses the C interface.
class Client : public testing::Test {
 protected:
  Client();
  ~Client() override;

  void Load(const GraphBuilder& builder);
  // Loads the model and creates the interpreter, which is null if that fails.
  TfLiteInterpreter* Open(const GraphBuilder& builder);

  TfLiteTensor* input() const { return TfLiteInterpreterGetInputTensor(interpreter, 0); }
  const TfLiteTensor* output() const { return TfLiteInterpreterGetOutputTensor(interpreter, 0); }
  TfLiteStatus Resize(int extent) const {
    return TfLiteInterpreterResizeInputTensor(interpreter, 0, &extent, 1);
  }
  TfLiteStatus Allocate() const { return TfLiteInterpreterAllocateTensors(interpreter); }
  TfLiteStatus Invoke() const { return TfLiteInterpreterInvoke(interpreter); }
  // Resizes, allocates and runs. Gives nothing if a step fails.
  Floats Call(const Floats& values) const;

  std::vector<std::byte> file;
  TfLiteModel* model = nullptr;
  TfLiteInterpreterOptions* options = TfLiteInterpreterOptionsCreate();
  TfLiteInterpreter* interpreter = nullptr;
  std::string reported;  // The last format that the reporter was given.
};

}  // namespace darter::c_api
