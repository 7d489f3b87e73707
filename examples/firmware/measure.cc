// Runs each embedded model on the inputs in NAME.in, writes its outputs to NAME.out, and prints its
// arena, its stack and the instructions of its last inference. NAME.in holds a byte that counts the
// inferences, and then the inputs of each. With LOAD_FILES, the plans are made on the board.

#include <algorithm>

#include "board.h"
#include "darter/micro.h"
#include "models.h"

namespace {

using board::Check;
using board::Print;
using darter::micro::Interpreter;

struct Model {
  std::string_view name;
  const darter::micro::Plan& plan;
  std::span<const unsigned char> file;
};

#define MODEL(name) {#name, name::kPlan, name::kFile},
constexpr Model kModels[] = {MODELS};

constexpr std::byte kUntouched{0xA5};
alignas(darter::micro::kAlignment) std::byte memory[1 << 20];

struct Run {
  const Model& model;
  Interpreter interpreter{};
  uint64_t instructions = 0;
};

// Starts with no arena and asks for the size that each failure states.
void Load(void* argument) {
  auto& [model, interpreter, instructions] = *static_cast<Run*>(argument);
  for (size_t bytes = 0;; bytes = interpreter.arena_bytes()) {
    const std::span<std::byte> arena(memory, std::min(bytes, sizeof(memory)));
    const darter::Status status =
        LOAD_FILES ? interpreter.Load(std::as_bytes(model.file), model.plan.operators, arena)
                   : interpreter.Load(model.plan, arena);
    if (status.ok()) return;
    if (interpreter.arena_bytes() <= bytes) Check(status);
  }
}

void Invoke(void* argument) {
  Run& run = *static_cast<Run*>(argument);
  const uint64_t start = board::Instructions();
  Check(run.interpreter.Invoke());
  run.instructions = board::Instructions() - start;
}

void PrintFigure(std::string_view name, uint64_t value) {
  Print(name);
  Print(value);
}

void Measure(const Model& model) {
  Print(model.name);
  Print(": ");
  Run run{model};
  size_t stack = board::StackOf(Load, &run);
  const Interpreter& interpreter = run.interpreter;
  const std::span<std::byte> guard = std::span(memory).subspan(interpreter.arena_bytes());
  const std::span<std::byte> watched = guard.first(std::min<size_t>(guard.size(), 4096));
  std::ranges::fill(watched, kUntouched);

  const board::File inputs(model.name, ".in");
  const board::File outputs(model.name, ".out", board::File::Mode::kWrite);
  std::byte count{};
  bool read = inputs.Read({&count, 1});
  for (int inference = 0; inference < static_cast<int>(count); ++inference) {
    for (int i = 0; i < interpreter.num_inputs(); ++i)
      read &= inputs.Read(interpreter.input(i).raw());
    stack = std::max(stack, board::StackOf(Invoke, &run));
    for (int i = 0; i < interpreter.num_outputs(); ++i) outputs.Write(interpreter.output(i).raw());
  }
  if (!read) Check({darter::StatusCode::kIo, "its inputs are cut off"});
  if (std::ranges::any_of(watched, [](std::byte b) { return b != kUntouched; })) {
    Check({darter::StatusCode::kInvalid, "it wrote past its arena"});
  }
  PrintFigure("arena ", interpreter.arena_bytes());
  PrintFigure(", stack ", stack);
  PrintFigure(", instructions ", run.instructions);
  Print("\n");
}

}  // namespace

void Main() {
  for (const Model& model : kModels) Measure(model);
}
