#include "c_api/client.h"

namespace darter::c_api {

GraphBuilder Quadruple() {
  GraphBuilder builder;
  SubgraphBuilder main = builder.main();
  const int32_t x = main.Input(DType::kFloat32, {-1}, "x");
  const int32_t sum = main.Apply(OpCode::kAdd, {x, x});
  main.Output(main.Apply(OpCode::kMul, {sum, main.Constant<float>({1}, {2})}), "y");
  main.AddSignature("scale");
  return builder;
}

GraphBuilder Custom(int count, std::string_view options) {
  GraphBuilder builder;
  SubgraphBuilder main = builder.main();
  int32_t value = main.Input(DType::kFloat32, {-1}, "x");
  for (int i = 0; i < count; ++i) {
    const int32_t result = main.Value(DType::kFloat32, {1});
    main.AddNode(
        {.custom_name = "Mine",
         .inputs = {&value, 1},
         .outputs = {&result, 1},
         .custom_options = {reinterpret_cast<const uint8_t*>(options.data()), options.size()}});
    value = result;
  }
  main.Output(main.Apply(OpCode::kNeg, {value}), "y");
  return builder;
}

Floats Read(const TfLiteTensor* tensor) {
  Floats values(TfLiteTensorByteSize(tensor) / sizeof(float));
  EXPECT_EQ(TfLiteTensorCopyToBuffer(tensor, values.data(), tensor->bytes), kTfLiteOk);
  return values;
}

TfLiteStatus Write(TfLiteTensor* tensor, const Floats& values) {
  return TfLiteTensorCopyFromBuffer(tensor, values.data(), values.size() * sizeof(float));
}

Client::Client() {
  TfLiteInterpreterOptionsSetErrorReporter(
      options,
      [](void* text, const char* format, va_list) { *static_cast<std::string*>(text) = format; },
      &reported);
}

Client::~Client() {
  TfLiteInterpreterDelete(interpreter);
  TfLiteInterpreterOptionsDelete(options);
  TfLiteModelDelete(model);
}

void Client::Load(const GraphBuilder& builder) {
  TfLiteInterpreterDelete(std::exchange(interpreter, nullptr));
  TfLiteModelDelete(model);
  file = *WriteTflite(builder.Build());
  model = TfLiteModelCreate(file.data(), file.size());
}

TfLiteInterpreter* Client::Open(const GraphBuilder& builder) {
  Load(builder);
  return interpreter = TfLiteInterpreterCreate(model, options);
}

Floats Client::Call(const Floats& values) const {
  const bool ran = Resize(static_cast<int>(values.size())) == kTfLiteOk &&
                   Allocate() == kTfLiteOk && Write(input(), values) == kTfLiteOk &&
                   Invoke() == kTfLiteOk;
  return ran ? Read(output()) : Floats();
}

}  // namespace darter::c_api
