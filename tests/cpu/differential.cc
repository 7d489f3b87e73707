#include "cpu/differential.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <string>

#include "cpu/guarded_memory.h"
#include "darter/cpu.h"
#include "darter/interpreter.h"

namespace darter::test {
namespace {

bool IsQuantizedType(DType type) {
  return type == DType::kInt8 || type == DType::kUInt8 || type == DType::kInt16;
}

using Edge = GuardedMemory::Edge;

// Inputs and outputs are bound to memory that has a guard page at `edge`.
struct Run {
  Run(const Model& model, const InterpreterOptions& options,
      std::span<const std::vector<std::byte>> values, Edge edge)
      : interpreter(Interpreter::Create(model, options)) {
    for (const std::vector<std::byte>& value : values) {
      std::ranges::copy(value, inputs.emplace_back(value.size(), edge).bytes().begin());
    }
    status = interpreter.ok() ? Invoke(edge) : interpreter.status();
  }

  Status Invoke(Edge edge) {
    Runner& main = interpreter->main();
    if (Status failure = main.Allocate(); !failure.ok()) return failure;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (Status failure = main.Bind(main.inputs()[i], inputs[i].bytes()); !failure.ok())
        return failure;
    }
    for (const int32_t index : main.outputs()) {
      const std::span<std::byte> output =
          outputs.emplace_back(main.tensor(index).bytes, edge).bytes();
      std::ranges::fill(output, std::byte{0xA5});
      if (Status failure = main.Bind(index, output); !failure.ok()) return failure;
    }
    if (Status failure = main.Allocate(); !failure.ok()) return failure;
    interpreter->SetProfiling(true);
    return main.Invoke();
  }

  darter::Result<Interpreter> interpreter;
  std::deque<GuardedMemory> inputs;
  std::deque<GuardedMemory> outputs;
  Status status;
};

void ExpectSame(const Tensor& got, const Tensor& expected, float tolerance) {
  ASSERT_EQ(got.shape, expected.shape);
  if (got.type != DType::kFloat32) {
    if (std::memcmp(got.data, expected.data, got.bytes) == 0) return;
    const auto [a, b] = std::ranges::mismatch(got.raw(), expected.raw());
    FAIL() << "byte " << a - got.raw().begin() << " of " << got.bytes << " is "
           << static_cast<int>(*a) << ", not " << static_cast<int>(*b);
  }
  const auto* const values = static_cast<const float*>(got.data);
  const auto* const wanted = static_cast<const float*>(expected.data);
  const int64_t count = got.elements();
  float largest = 1;
  for (int64_t i = 0; i < count; ++i) {
    if (std::isfinite(wanted[i])) largest = std::max(largest, std::abs(wanted[i]));
  }
  for (int64_t i = 0; i < count; ++i) {
    if (values[i] == wanted[i] || (std::isnan(values[i]) && std::isnan(wanted[i]))) continue;
    if (std::abs(values[i] - wanted[i]) <= tolerance * largest) continue;
    FAIL() << "element " << i << " of " << count << " is " << values[i] << ", not " << wanted[i];
  }
}

}  // namespace

// The standard's distributions differ between libraries, and its generators do not.
int32_t Trial::Int(int32_t low, int32_t high) {
  return static_cast<int32_t>(low + static_cast<int64_t>(random_() % (int64_t{high} - low + 1)));
}

float Trial::Real(float low, float high) {
  return low + (high - low) * static_cast<float>(random_() >> 8) / (1 << 24);
}

Activation Trial::AnyActivation() {
  return OneOf({Activation::kNone, Activation::kNone, Activation::kRelu, Activation::kRelu6});
}

std::vector<std::byte> Trial::Values(DType type, const Shape& shape, float range) {
  const size_t size = BitsOf(type) / 8;
  std::vector<std::byte> bytes(*ByteSize(type, shape));
  for (size_t at = 0; at < bytes.size(); at += std::max<size_t>(size, 1)) {
    const auto store = [&](auto value) {
      std::memcpy(&bytes[at], &value, std::max<size_t>(size, 1));
    };
    if (type == DType::kFloat32) {
      store(Real(-range, range));
    } else if (type == DType::kFloat16) {
      store(Float16(Real(-range, range)));
    } else {
      store(size <= 2 ? static_cast<int64_t>(random_()) : Int(-1000, 1000));
    }
  }
  return bytes;
}

int32_t Trial::Quantized(int32_t tensor, float range) {
  const DType type = graph.info(tensor).tensor.type;
  if (!IsQuantizedType(type)) return tensor;
  const float scale = Real(0.7F, 1.4F) * range;
  if (type == DType::kInt16) return graph.Quantize(tensor, scale / 32768);
  const int32_t zero_point = Int(0, 3) == 0 ? -128 : Int(-60, 60);
  return graph.Quantize(tensor, scale / 128, zero_point + (type == DType::kUInt8 ? 128 : 0));
}

int32_t Trial::Input(DType type, const Shape& shape, float range) {
  inputs_.push_back(Values(type, shape, range));
  return Quantized(graph.Input(type, shape), range);
}

int32_t Trial::Input(DType type, const Shape& shape, std::span<const std::byte> bytes) {
  inputs_.emplace_back(bytes.begin(), bytes.end());
  return graph.Input(type, shape);
}

int32_t Trial::Constant(DType type, const Shape& shape, float range) {
  return Quantized(graph.Constant(type, shape, Values(type, shape, range)), range);
}

int32_t Trial::Result(DType type, float range) { return Quantized(graph.Value(type), range); }

int32_t Trial::Ints(const Shape& shape, std::initializer_list<int32_t> values) {
  return graph.Constant(shape, values);
}

int32_t Trial::Apply(OpCode code, const std::vector<int32_t>& inputs, int32_t output,
                     const Options& options) {
  graph.AddNode(code, inputs, {output}, options);
  return output;
}

void Trial::ExpectAgreement(int32_t output, OpCode compiled, float tolerance) {
  graph.Output(output);
  const darter::Result<Model> model = Model::FromGraph(builder_.Build());
  ASSERT_TRUE(model.ok()) << model.status().message();
  Run expected(*model, {.backend = Backend::kReference}, inputs_, Edge::kEnd);
  ASSERT_TRUE(expected.status.ok()) << expected.status.message();

  for (const std::string_view isa : AvailableIsas()) {
    const int threads_at_start = Int(1, 2);
    for (const int threads : {1, 2}) {
      SCOPED_TRACE(std::string(isa) + " with " + std::to_string(threads) + " thread(s)");
      Run got(*model, {.threads = threads, .isa = std::string(isa)}, inputs_,
              threads == threads_at_start ? Edge::kStart : Edge::kEnd);
      ASSERT_TRUE(got.status.ok()) << got.status.message();
      ASSERT_TRUE(
          std::ranges::equal(got.inputs, inputs_, std::ranges::equal, &GuardedMemory::bytes))
          << "an input was overwritten";
      for (const StepProfile& step : got.interpreter->profile()) {
        ASSERT_FALSE(step.reference &&
                     (compiled == OpCode::kCustom || step.label == Name(compiled)))
            << step.label << " was not compiled";
        ASSERT_NE(step.label, banned_step_);
      }
      const auto is_expected = [&](const StepProfile& step) {
        return step.label.find(expected_step_) != std::string::npos;
      };
      ASSERT_TRUE(std::ranges::any_of(got.interpreter->profile(), is_expected))
          << "no step has " << expected_step_;
      for (int i = 0; i < std::ssize(got.outputs); ++i) {
        ExpectSame(got.interpreter->main().output(i), expected.interpreter->main().output(i),
                   tolerance);
      }
    }
  }
}

void ForSeeds(int seeds, const std::function<void(Trial&)>& test) {
  if (const char* variable = std::getenv("DARTER_TEST_SEEDS")) seeds = std::stoi(variable);
  for (int seed = 0; seed < seeds && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Trial trial(seed);
    test(trial);
  }
}

}  // namespace darter::test
