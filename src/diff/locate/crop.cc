#include "diff/locate/crop.h"

#include <algorithm>
#include <set>
#include <utility>

#include "darter/packed_views.h"
#include "format/graph_storage.h"

namespace darter::diff {
namespace {

using Kind = Dimension::Kind;

int32_t ExtentOf(const Case& whole, TensorAxis at) {
  const Tensor& tensor = whole.graph.subgraphs[0].tensors[at.tensor].tensor;
  return at.is_entry ? tensor.flat<int32_t>()[at.axis] : tensor.dim(at.axis);
}

int64_t CountElements(const Case& whole) {
  int64_t count = 0;
  for (const TensorInfo& info : whole.graph.subgraphs[0].tensors) count += info.tensor.elements();
  return count;
}

bool Has(const Case& whole, const Dimension& dimension, TensorAxis at) {
  if (ExtentOf(whole, at) != dimension.extent ||
      at.is_entry != (dimension.kind == Kind::kOfShapeOperand)) {
    return false;
  }
  const TensorInfo& info = whole.graph.subgraphs[0].tensors[at.tensor];
  const Shape& shape = info.tensor.shape;
  const int axis = at.axis;
  switch (dimension.kind) {
    case Kind::kOfShapeOperand:
      return axis == dimension.axis;
    case Kind::kOfActivations:
      return !info.is_constant() && axis == dimension.axis;
    case Kind::kOfConstants:
      return info.is_constant() && axis == dimension.axis;
    case Kind::kInputChannels:
      return axis > 0 && axis == shape.rank() - 1;
    case Kind::kLast:
      return axis == shape.rank() - 1;
    case Kind::kAll:
      return true;
  }
  return false;
}

// Every axis that can be cropped.
std::vector<TensorAxis> OperandAxes(const Case& whole) {
  const Cutter cutter(whole.graph, 0);
  const Subgraph& main = cutter.subgraph();
  std::vector<TensorAxis> axes;
  for (int32_t index = 0; index < std::ssize(main.tensors); ++index) {
    const TensorInfo& info = main.tensors[index];
    const Tensor& tensor = info.tensor;
    const size_t port = std::ranges::find(main.inputs, index) - main.inputs.begin();
    const bool is_operand =
        port == main.inputs.size()
            ? info.is_constant() || info.is_variable
            : std::ranges::all_of(whole.inputs, [&](const Arrays& run) {
                return run[port].shape == tensor.shape && !run[port].quantization.per_channel();
              });
    if (!is_operand || info.sparsity != nullptr || info.block_scales != kOmitted ||
        !HasValues(tensor.type)) {
      continue;
    }
    if (!cutter.GivesShape(index)) {
      for (int axis = 0; axis < tensor.rank(); ++axis) axes.push_back({index, axis});
    } else if (info.is_constant() && tensor.type == DType::kInt32 &&
               tensor.elements() <= int64_t{2} * kMaxRank) {
      for (int entry = 0; entry < tensor.elements(); ++entry) axes.push_back({index, entry, true});
    }
  }
  std::erase_if(axes, [&](TensorAxis at) { return ExtentOf(whole, at) <= 1; });
  return axes;
}

Result<Array> Slices(const Array& array, int axis, int32_t first, int32_t count) {
  Array part{array.type, array.shape, array.quantization};
  part.shape[axis] = count;
  const int64_t inner = array.shape.elements(axis + 1, array.shape.rank());
  const int64_t run = count * inner;
  const auto source = [&](int64_t offset) {
    return (offset / run * array.shape[axis] + first) * inner + offset % run;
  };
  if (array.type == DType::kString) {
    const StringsView all(array.tensor());
    return FromStrings([&](int64_t i) { return all[source(i)]; }, part.shape);
  }
  if (const int size = BitsOf(array.type) / 8; size > 0) {
    for (int64_t i = 0; i < part.shape.elements(); i += run) {
      part.bytes.append(array.bytes, source(i) * size, run * size);
    }
    return part;
  }
  part.bytes.resize(*ByteSize(part.type, part.shape));
  const SubByteView all(array.tensor());
  SubByteView kept(part.tensor());
  for (int64_t i = 0; i < part.shape.elements(); ++i) kept.Set(i, all[source(i)]);
  return part;
}

Status Crop(Case& whole, TensorAxis at, int32_t first, int32_t count) {
  Subgraph& main = whole.graph.subgraphs[0];
  TensorInfo& info = main.tensors[at.tensor];
  if (at.is_entry) {
    REQUIRE(first == 0, "an extent has no slices to choose from");
    std::vector<int32_t> entries(info.tensor.flat<int32_t>().begin(),
                                 info.tensor.flat<int32_t>().end());
    entries[at.axis] = count;
    SetConstantData(info.tensor, KeepBytes(whole.graph, std::as_bytes(std::span(entries))));
    return {};
  }
  if (info.is_constant()) {
    ASSIGN_OR_RETURN(const Array part, Slices(Array::CopyOf(info.tensor), at.axis, first, count));
    SetConstantData(info.tensor, KeepBytes(whole.graph, std::as_bytes(std::span(part.bytes))));
  }
  Quantization& quantization = info.tensor.quantization;
  if (quantization.per_channel() && quantization.axis == at.axis) {
    REQUIRE(first + count <= std::ssize(quantization.scales), "some slices have no scale");
    quantization.scales = quantization.scales.subspan(first, count);
    quantization.zero_points = quantization.zero_points.subspan(first, count);
  }
  info.tensor.shape[at.axis] = count;
  info.shape_signature = info.tensor.shape;
  for (size_t port = 0; port < main.inputs.size(); ++port) {
    if (main.inputs[port] != at.tensor) continue;
    for (Arrays& run : whole.inputs) {
      ASSIGN_OR_RETURN(run[port], Slices(run[port], at.axis, first, count));
    }
  }
  return {};
}

Result<Case> WithInferredShapes(Case part, Side& kernels) {
  Subgraph& main = part.graph.subgraphs[0];
  ASSIGN_OR_RETURN(const Traces results,
                   RunAll(kernels, Cutter(part.graph, 0), Wiring::kWatched,
                          TracesOf(main.inputs, std::span(part.inputs).first(1))));
  for (const auto& [tensor, value] : results[0]) {
    main.tensors[tensor].tensor.shape = main.tensors[tensor].shape_signature = value.shape;
  }
  return part;
}

}  // namespace

std::vector<TensorAxis> AxesOf(const Case& whole, const Dimension& dimension) {
  std::vector<TensorAxis> axes = OperandAxes(whole);
  std::erase_if(axes, [&](TensorAxis at) { return !Has(whole, dimension, at); });
  return axes;
}

std::vector<Dimension> DimensionsOf(const Case& whole) {
  std::set<Dimension> guesses;
  for (const TensorAxis at : OperandAxes(whole)) {
    const int32_t extent = ExtentOf(whole, at);
    for (const Kind kind : {Kind::kOfActivations, Kind::kOfConstants, Kind::kOfShapeOperand}) {
      guesses.insert({kind, at.axis, extent});
    }
    for (const Kind kind : {Kind::kInputChannels, Kind::kLast, Kind::kAll}) {
      guesses.insert({kind, 0, extent});
    }
  }
  std::set<std::vector<TensorAxis>> seen = {{}};
  std::vector<Dimension> dimensions;
  for (const Dimension& guess : guesses) {
    if (seen.insert(AxesOf(whole, guess)).second) dimensions.push_back(guess);
  }
  return dimensions;
}

Result<Case> Cropped(const Case& whole, std::span<const TensorAxis> axes, int32_t first,
                     int32_t count, Side& kernels) {
  REQUIRE(!axes.empty(), "there is nothing to crop");
  Case part = whole;
  for (const TensorAxis at : axes) RETURN_IF_ERROR(Crop(part, at, first, count));
  Result<Case> fitted = WithInferredShapes(part, kernels);
  // An axis and an entry of a shape operand may have to shrink in proportion.
  const int32_t extent = ExtentOf(whole, axes[0]);
  for (const TensorAxis other : OperandAxes(part)) {
    const int64_t product = int64_t{ExtentOf(part, other)} * count;
    if (fitted.ok() || other.is_entry == axes[0].is_entry || product % extent != 0) continue;
    Case both = part;
    RETURN_IF_ERROR(Crop(both, other, 0, static_cast<int32_t>(product / extent)));
    fitted = WithInferredShapes(std::move(both), kernels);
  }
  REQUIRE(!fitted.ok() || CountElements(*fitted) < CountElements(whole), "it is no smaller");
  return fitted;
}

}  // namespace darter::diff
