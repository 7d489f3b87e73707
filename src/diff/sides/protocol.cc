#include "diff/sides/protocol.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "base/check.h"
#include "toolkit/text.h"

namespace darter::diff {
namespace {

constexpr size_t kFieldsPerArray = 4;

Message WithArrays(const char* word, Arrays arrays) {
  Message message{word};
  for (Array& array : arrays) {
    const Quantization& quantization = array.quantization;
    message.emplace_back(Name(array.type));
    message.push_back(fmt::to_string(fmt::join(array.shape, ",")));
    message.push_back(quantization.scales.size() == 1
                          ? fmt::format("{},{}", quantization.scale(), quantization.zero_point())
                          : "");
    message.push_back(std::move(array.bytes));
  }
  return message;
}

Result<DType> TypeNamed(std::string_view name) {
  for (int i = 0; i < kNumDTypes; ++i) {
    if (Name(static_cast<DType>(i)) == name) return static_cast<DType>(i);
  }
  return Unsupported("it gave an array of type '{}'", name);
}

Result<Arrays> ArraysIn(Message message) {
  REQUIRE(message.size() % kFieldsPerArray == 1, "its answer is malformed");
  Arrays arrays;
  for (size_t at = 1; at < message.size(); at += kFieldsPerArray) {
    ASSIGN_OR_RETURN(const DType type, TypeNamed(message[at]));
    ASSIGN_OR_RETURN(const Shape shape, ParseShape(message[at + 1]));
    ASSIGN_OR_RETURN(arrays.emplace_back(), Checked(type, shape, std::move(message[at + 3])));
  }
  return arrays;
}

Result<Arrays> Perform(Runtime& runtime, Message request) {
  if (request[0] == "invoke") {
    ASSIGN_OR_RETURN(const Arrays inputs, ArraysIn(std::move(request)));
    return runtime.Invoke(inputs);
  }
  const auto inputs = request.begin() + 4;
  const auto outputs = inputs + *ParseInteger<int64_t>(request[3]);
  RETURN_IF_ERROR(
      runtime.Load({request[1], request[2], {inputs, outputs}, {outputs, request.end()}}));
  return Arrays();
}

}  // namespace

Message LoadRequest(const Program& program) {
  Message message{"load", program.path, program.signature, std::to_string(program.inputs.size())};
  message.insert(message.end(), program.inputs.begin(), program.inputs.end());
  message.insert(message.end(), program.outputs.begin(), program.outputs.end());
  return message;
}

Message InvokeRequest(Arrays inputs) { return WithArrays("invoke", std::move(inputs)); }

Result<Arrays> ReadReply(Message reply) {
  if (reply.size() == 2 && reply[0] == "error") return Invalid("{}", reply[1]);
  return ArraysIn(std::move(reply));
}

Message Answer(const Result<std::unique_ptr<Runtime>>& runtime, Message request) {
  Result<Arrays> outputs = runtime.ok() ? Perform(**runtime, std::move(request)) : runtime.status();
  if (!outputs.ok()) return {"error", std::string(outputs.status().message())};
  return WithArrays("ok", *std::move(outputs));
}

}  // namespace darter::diff
