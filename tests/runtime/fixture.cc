#include "runtime/fixture.h"

#include <stdexcept>

namespace darter::test {

const Operator kProbe = {.custom_name = "probe",
                         .outputs = {0},
                         .traits = {OpTrait::kSideEffects},
                         .prepare = [](OpContext&) { return Status(); },
                         .eval =
                             [](OpContext& node) {
                               probed.push_back(node.input(0).data);
                               return Status();
                             }};

std::vector<const void*> probed;

void PrintTo(const Array& array, std::ostream* out) {
  *out << testing::PrintToString(Ids(array.shape.begin(), array.shape.end())) << ' '
       << testing::PrintToString(array.values);
}

Array Vector(std::vector<int32_t> values) {
  return {{static_cast<int32_t>(values.size())}, std::move(values)};
}

Array Filled(int32_t count, int32_t value) { return Vector(std::vector(count, value)); }

Array ArrayOf(const Tensor& tensor) {
  const std::span<const int32_t> values = tensor.flat<int32_t>();
  return {tensor.shape, {values.begin(), values.end()}};
}

void Check(const Status& status) {
  if (!status.ok()) throw std::runtime_error(std::string(status.message()));
}

testing::AssertionResult Mentions(std::string_view message, std::string_view part) {
  return testing::AssertionResult(message.find(part) != std::string_view::npos) << message;
}

Ids Net::Inputs(size_t count) {
  Ids inputs(count);
  for (int32_t& input : inputs) input = In();
  return inputs;
}

void Net::Outputs(const Ids& tensors) {
  for (const int32_t tensor : tensors) Output(tensor);
}

int32_t Net::Const(const Array& array) { return Constant<int32_t>(array.shape, array.values); }

int32_t Net::Reshape(int32_t a, const Ids& shape) {
  return Apply(OpCode::kReshape, {a, Const(Vector(shape))});
}

int32_t Net::Pad(int32_t a, int32_t before, int32_t after) {
  return Apply(OpCode::kPad, {a, Const({{1, 2}, {before, after}})});
}

int32_t Net::Update(int32_t operand, int32_t update, int32_t start) {
  return Apply(OpCode::kDynamicUpdateSlice, {operand, update, start});
}

int32_t Net::AtMost(int32_t a, int32_t limit) {
  return Typed(DType::kBool, OpCode::kLessEqual, {a, Const(limit)});
}

int32_t Net::Typed(DType type, OpCode code, const Ids& inputs, const Options& options) {
  const int32_t output = Value(type);
  AddNode(code, inputs, {output}, options);
  return output;
}

Ids Net::Call(OpCode code, const Ids& inputs, const Ids& like, const Options& options) {
  Ids outputs;
  for (const int32_t tensor : like) outputs.push_back(Value(info(tensor).tensor.type));
  AddNode(code, inputs, outputs, options);
  return outputs;
}

int32_t Net::Custom(std::string_view name, const Ids& inputs, DType type,
                    std::span<const uint8_t> options) {
  const int32_t output = Value(type);
  AddNode(
      {.custom_name = name, .inputs = inputs, .outputs = {&output, 1}, .custom_options = options});
  return output;
}

int32_t Net::Handle(std::string_view name) {
  return Typed(DType::kResource, OpCode::kVarHandle, {}, VarHandleOptions{.shared_name = name});
}

int32_t Net::ReadVariable(int32_t handle) {
  return Typed(DType::kInt32, OpCode::kReadVariable, {handle});
}

void Net::Assign(int32_t handle, int32_t value) {
  AddNode(OpCode::kAssignVariable, {handle, value}, {});
}

void Net::Probe(int32_t tensor) { AddNode({.custom_name = "probe", .inputs = {&tensor, 1}}); }

int32_t BackendTest::Function(size_t arity, const Body& body) {
  Net net = builder_.AddSubgraph();
  net.Outputs(body(net, net.Inputs(arity)));
  return net.index();
}

Ids BackendTest::While(Net& in, const Ids& values, int32_t limit, const Body& body) {
  Net condition = builder_.AddSubgraph();
  Net step = builder_.AddSubgraph();
  Ids tested;
  Ids stepped;
  for (const int32_t value : values) {
    tested.push_back(condition.Input(in.info(value).tensor.type, {1}));
    stepped.push_back(step.Input(in.info(value).tensor.type, {1}));
  }
  condition.Output(condition.AtMost(tested[0], limit));
  step.Outputs(body(step, stepped));
  return in.Call(OpCode::kWhile, values, values, WhileOptions{condition.index(), step.index()});
}

Interpreter BackendTest::Create(InterpreterOptions options) {
  probed.clear();
  options.backend = GetParam();
  options.operators.push_back(&kProbe);
  return Unwrap(Interpreter::Create(Unwrap(Model::FromGraph(builder_.Build())), options));
}

Arrays BackendTest::Run(Runner& runner, const Arrays& inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    Check(runner.Resize(runner.inputs()[i], inputs[i].shape));
  }
  Check(runner.Allocate());
  for (int i = 0; i < std::ssize(inputs); ++i) {
    std::ranges::copy(inputs[i].values, runner.input(i).flat<int32_t>().begin());
  }
  Check(runner.Invoke());
  for (int i = 0; i < std::ssize(inputs); ++i) {
    EXPECT_TRUE(ArrayOf(runner.input(i)) == inputs[i]) << "input " << i << " was overwritten";
  }
  Arrays outputs;
  for (const int32_t output : runner.outputs()) {
    outputs.push_back(ArrayOf(*Unwrap(runner.Read(output))));
  }
  return outputs;
}

std::string BackendTest::FailureOf(Runner& runner, const Arrays& inputs) {
  try {
    Run(runner, inputs);
  } catch (const std::runtime_error& failure) {
    return failure.what();
  }
  return "no failure";
}

}  // namespace darter::test
