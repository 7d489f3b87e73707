// Operators that copy boxes of elements. Small ones are worked out once, as a list of runs, since
// that takes longer than the copying. Threads share large ones.

#include "cpu/layers/moves.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "cpu/kernels/spatial.h"
#include "cpu/kernels/transpose.h"
#include "cpu/layers/rules.h"
#include "cpu/layers/sequence/items.h"
#include "ops/layout/concatenation.h"
#include "ops/layout/slice.h"
#include "ops/layout/strided_copy.h"
#include "ops/layout/transpose.h"

namespace darter::cpu {
namespace {

constexpr size_t kLeastSharedBytes = 256 << 10;
constexpr size_t kLeastRunBytes = 16;  // Vector shuffles move shorter ones faster.
constexpr int64_t kFewRuns = 32;

struct Move {
  ValueId from;
  ValueId to;
  Shape box;
  ops::Placement source;
  ops::Placement target;

  // One of `parts`, cut along the first long axis.
  ops::Walk Part(int64_t part, int64_t parts) const {
    if (parts == 1) return {box, source, target};
    Move share = *this;
    int axis = 0;
    while (axis < box.rank() - 1 && box[axis] < 4 * parts) ++axis;
    const int64_t first = box[axis] * part / parts;
    share.box[axis] = static_cast<int32_t>(box[axis] * (part + 1) / parts - first);
    share.source.offset += first * source.strides[axis];
    share.target.offset += first * target.strides[axis];
    return {share.box, share.source, share.target};
  }
};

class RunsKernel final : public Kernel {
 public:
  explicit RunsKernel(Isa isa) : copy_(SpatialKernelsAt(isa).copy) {}

  // Fails if the runs would be many and short.
  bool Add(const Stage& stage, const Move& move) {
    const Tensor& from = stage.tensor(move.from);
    const int64_t size = BitsOf(from.type) / 8;
    ops::Walk walk(move.box, move.source, move.target);
    const bool adjacent = walk.innermost().from == 1 && walk.innermost().to == 1;
    const int64_t run = adjacent ? walk.RemoveInnermost().count : 1;
    const ops::Walk::Loop loop = walk.RemoveInnermost();
    const Pieces pieces{static_cast<size_t>(run * size), static_cast<size_t>(loop.count),
                        loop.from * size, loop.to * size};
    if (move.box.elements() / run / (pieces.bytes < kLeastRunBytes ? 1 : loop.count) > kFewRuns) {
      return false;
    }
    walk.ForEach([&](int64_t source, int64_t target) {
      runs_.push_back({&from, &stage.tensor(move.to), source * size, target * size, pieces});
    });
    return true;
  }

  Status Run(std::byte* /*scratch*/) override {
    for (const Runs& runs : runs_) {
      copy_(static_cast<const std::byte*>(runs.from->data) + runs.source, runs.pieces,
            static_cast<std::byte*>(runs.to->data) + runs.target);
    }
    return {};
  }

 private:
  struct Runs {
    const Tensor* from;
    const Tensor* to;
    ptrdiff_t source;
    ptrdiff_t target;
    Pieces pieces;
  };

  decltype(SpatialKernels::copy) copy_;
  std::vector<Runs> runs_;
};

// Copies along `walk`, with a transposing kernel if one suits.
std::function<void()> Copier(const Tensor& from, Tensor& to, const ops::Walk& walk, Isa isa) {
  ops::Walk around = walk;
  const ops::Walk::Loop rows = around.RemoveInnermost();
  int adjacent = around.depth() - 1;
  while (adjacent >= 0 && around.loop(adjacent).from != 1) --adjacent;
  const ops::Walk::Loop columns = around.Remove(adjacent);
  const ops::Walk::Loop outer = around.RemoveInnermost();
  const Planes planes{
      outer.count, rows.count, columns.count, {rows.from, outer.from}, {columns.to, outer.to}};
  const int64_t size = BitsOf(from.type) / 8;
  const auto transpose = TransposeKernelsAt(isa).choose(planes, size);
  if (transpose == nullptr || rows.to != 1 || walk.empty()) {
    return [&from, &to, walk] { ops::Copy(from, to, walk); };
  }
  return [&from, &to, around, planes, size, transpose] {
    around.ForEach([&](int64_t source, int64_t target) {
      transpose(from.raw().data() + source * size, planes, to.raw().data() + target * size);
    });
  };
}

Status EmitMoves(Lowering& lowering, const std::vector<Move>& moves) {
  Stage& stage = lowering.stage();
  Step step;
  size_t bytes = 0;
  for (const Move& move : moves) {
    step.reads.push_back(move.from);
    step.writes.push_back(move.to);
    bytes += move.box.elements() * BitsOf(stage.tensor(move.to).type) / 8;
  }
  for (std::vector<ValueId>* ids : {&step.reads, &step.writes}) {
    ids->erase(std::ranges::unique(*ids).begin(), ids->end());
  }
  auto runs = std::make_unique<RunsKernel>(lowering.isa());
  if (bytes < kLeastSharedBytes &&
      std::ranges::all_of(moves, [&](const Move& move) { return runs->Add(stage, move); })) {
    step.kernel = std::move(runs);
    lowering.Emit(std::move(step));
    return {};
  }
  const int64_t parts = bytes < kLeastSharedBytes ? 1 : lowering.target().pool.threads();
  std::vector<std::vector<std::function<void()>>> copiers(parts);
  for (int64_t part = 0; part < parts; ++part) {
    for (const Move& move : moves) {
      copiers[part].push_back(Copier(stage.tensor(move.from), stage.tensor(move.to),
                                     move.Part(part, parts), lowering.isa()));
    }
  }
  const auto run = [copiers = std::move(copiers)](int64_t part, int64_t end,
                                                  std::byte* /*scratch*/) {
    for (; part < end; ++part) {
      for (const auto& copy : copiers[part]) copy();
    }
  };
  return EmitItems(lowering, std::move(step),
                   {.count = parts, .cycles = static_cast<double>(bytes) / 16, .run = run});
}

// From each of `parts` to its columns of `whole`, a matrix whose rows span the axes before `axis`.
std::vector<Move> Joining(const Lowering& lowering, std::span<const ValueId> parts, ValueId whole,
                          int axis) {
  const Shape& shape = lowering.tensor(whole).shape;
  const auto rows = static_cast<int32_t>(shape.elements(0, axis));
  std::vector<Move> moves;
  int64_t column = 0;
  for (const ValueId part : parts) {
    const auto width = static_cast<int32_t>(lowering.tensor(part).elements() / rows);
    moves.push_back(
        {part, whole, {rows, width}, {0, {width, 1}}, {column, {shape.elements() / rows, 1}}});
    column += width;
  }
  return moves;
}

std::vector<Move> Splitting(const Lowering& lowering, const StageNode& node) {
  const ValueId whole = node.inputs[node.op->code == OpCode::kSplit ? 1 : 0];
  const Shape& shape = lowering.tensor(whole).shape;
  int axis = 0;
  if (node.op->code == OpCode::kUnpack) {
    axis = (node.options.as<UnpackOptions>().axis + shape.rank()) % shape.rank();
  } else {
    const Shape& part = lowering.tensor(node.outputs[0]).shape;
    while (axis < shape.rank() && shape[axis] == part[axis]) ++axis;
  }
  std::vector<Move> moves = Joining(lowering, node.outputs, whole, axis);
  for (Move& move : moves) move = {move.to, move.from, move.box, move.target, move.source};
  return moves;
}

Move Picking(const Lowering& lowering, const StageNode& node) {
  const Shape& shape = lowering.tensor(node.inputs[0]).shape;
  Move move{node.inputs[0], node.outputs[0], lowering.tensor(node.outputs[0]).shape, {}, {}};
  if (node.op->code == OpCode::kTranspose) {
    move.source = node.params<ops::TransposeParams>().Source(shape);
  } else {
    const auto& slice = node.params<ops::SliceParams>();
    move.box = slice.extents;
    move.source = ops::Placement::In(shape, slice.begin);
    for (int axis = 0; axis < shape.rank(); ++axis) move.source.strides[axis] *= slice.step[axis];
  }
  move.target = ops::Placement::In(move.box);
  return move;
}

}  // namespace

Status EmitJoin(Lowering& lowering, std::span<const ValueId> inputs, ValueId output, int axis) {
  return EmitMoves(lowering, Joining(lowering, inputs, output, axis));
}

Result<bool> LowerMoves(Lowering& lowering, const StageNode& node) {
  if (node.outputs.empty() || std::ranges::count(node.outputs, kOmitted) > 0 ||
      BitsOf(lowering.tensor(node.outputs[0]).type) < 8) {
    return false;
  }
  switch (node.op->code) {
    case OpCode::kConcatenation:
    case OpCode::kPack: {
      const auto& params = node.params<ops::ConcatenationParams>();
      if (!params.rescale.empty()) return false;
      RETURN_IF_ERROR(EmitJoin(lowering, node.inputs, node.outputs[0], params.axis));
      return true;
    }
    case OpCode::kSplit:
    case OpCode::kSplitV:
    case OpCode::kUnpack:
      RETURN_IF_ERROR(EmitMoves(lowering, Splitting(lowering, node)));
      return true;
    case OpCode::kSlice:
    case OpCode::kStridedSlice:
    case OpCode::kTranspose:
      RETURN_IF_ERROR(EmitMoves(lowering, {Picking(lowering, node)}));
      return true;
    default:
      return false;
  }
}

}  // namespace darter::cpu
