#include "cpu/layers/pointwise/broadcast.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "cpu/kernels/plain_map.h"

namespace darter::cpu {
namespace {

// Innermost first.
constexpr std::array kExtents = {&Image::channels, &Image::width, &Image::height, &Image::batches};

// Where the number of times is known, compilers use shuffles.
template <typename T, size_t kTimes = 4>
void RepeatEach(const std::byte* input, size_t count, size_t times, std::byte* output) {
  if constexpr (kTimes > 0) {
    if (times != kTimes) return RepeatEach<T, kTimes - 1>(input, count, times, output);
    times = kTimes;
  }
  for (size_t i = 0; i < count; ++i) {
    T element;
    std::memcpy(&element, input + i * sizeof(T), sizeof(T));
    std::fill_n(reinterpret_cast<T*>(output) + i * times, times, element);
  }
}

// Writes each of `count` things `times` times in a row.
void Repeat(const std::byte* input, size_t count, size_t bytes, size_t times, std::byte* output) {
  if (bytes == 1) return RepeatEach<uint8_t>(input, count, times, output);
  if (bytes == 2) return RepeatEach<uint16_t>(input, count, times, output);
  if (bytes == 4) return RepeatEach<uint32_t>(input, count, times, output);
  for (size_t i = 0; i < count; ++i) {
    std::byte* const copies = output + i * times * bytes;
    std::memcpy(copies, input + i * bytes, bytes);
    for (size_t done = 1; done < times; done *= 2) {
      std::memcpy(copies + done * bytes, copies, std::min(done, times - done) * bytes);
    }
  }
}

// Stretches rows that are one pixel wide, or one channel deep, or both.
class StretchLayer final : public Layer {
 public:
  StretchLayer(const Image& source, const Image& result, Isa isa)
      : count_(source.width),
        bytes_(source.pixel_bytes()),
        times_(result.row_elements() / source.row_elements()) {
    inputs = {source.operand()};
    output = result.operand();
    cycles_per_row = 8.0 * source.width + static_cast<double>(result.row_bytes()) / 16;
    if (bytes_ <= 4 && std::has_single_bit(bytes_) && bytes_ * times_ >= kWidestVector) {
      in_vectors_ = PlainMapKernelsAt(isa).repeat[std::countr_zero(bytes_)];
    }
  }

  void Run(const LayerCall& call) const override {
    call.ForEachRun(1, [&](int32_t y, int32_t rows) {
      const std::byte* const from = call.input(0).row(y);
      std::byte* const to = call.output().row(y);
      if (in_vectors_.run == nullptr) return Repeat(from, rows * count_, bytes_, times_, to);
      in_vectors_.run(times_, {{from}, to, rows * count_});
    });
  }

 private:
  size_t count_;
  size_t bytes_;
  size_t times_;
  Map<size_t> in_vectors_;
};

// `from_end` counts from the last axis.
int32_t ExtentOf(const Shape& shape, int from_end) {
  return from_end < shape.rank() ? shape[shape.rank() - 1 - from_end] : 1;
}

// An input with its axes grouped as the output's are, if each group is whole or stretched.
std::optional<Image> GroupedLike(const Lowering& lowering, ValueId input, const Image& output) {
  const Shape& part = lowering.tensor(input).shape;
  const Shape& whole = lowering.tensor(output.value).shape;
  Image image = lowering.ImageOf(input);
  int axis = 0;
  for (const auto extent : kExtents) {
    image.*extent = 1;
    for (int32_t covered = 1; covered < output.*extent; ++axis) {
      covered *= ExtentOf(whole, axis);
      image.*extent *= ExtentOf(part, axis);
    }
    if (image.*extent != 1 && image.*extent != output.*extent) return {};
  }
  return image;
}

std::optional<Broadcast> GroupedLike(const Lowering& lowering, std::span<const ValueId> inputs,
                                     const Image& output) {
  Broadcast broadcast{.inputs = {}, .output = output};
  for (const ValueId input : inputs) {
    const std::optional<Image> image = GroupedLike(lowering, input, output);
    if (!image) return {};
    broadcast.inputs.push_back(*image);
  }
  return broadcast;
}

// The output with those neighbouring axes grouped along which the same inputs are stretched.
std::optional<Image> GroupedByStretch(const Lowering& lowering, std::span<const ValueId> inputs,
                                      ValueId output) {
  const Shape& whole = lowering.tensor(output).shape;
  std::vector<int32_t> groups;
  int previous = -1;
  for (int axis = 0; axis < whole.rank(); ++axis) {
    if (ExtentOf(whole, axis) == 1) continue;
    int stretched = 0;
    for (const ValueId input : inputs) {
      stretched = 2 * stretched + (ExtentOf(lowering.tensor(input).shape, axis) == 1 ? 1 : 0);
    }
    if (stretched != previous) groups.push_back(1);
    groups.back() *= ExtentOf(whole, axis);
    previous = stretched;
  }
  if (groups.size() > kExtents.size()) return {};
  if (groups.size() == 2) groups.insert(groups.begin() + 1, 1);  // Threads share rows best.
  groups.resize(kExtents.size(), 1);
  Image image = lowering.ImageOf(output);
  for (size_t i = 0; i < kExtents.size(); ++i) image.*kExtents[i] = groups[i];
  return image;
}

}  // namespace

std::optional<Broadcast> EmitBroadcast(Lowering& lowering, std::span<const ValueId> inputs,
                                       ValueId output) {
  std::optional<Broadcast> broadcast = GroupedLike(lowering, inputs, lowering.ImageOf(output));
  if (!broadcast) {
    const std::optional<Image> regrouped = GroupedByStretch(lowering, inputs, output);
    if (!regrouped) return {};
    broadcast = GroupedLike(lowering, inputs, *regrouped);
  }
  const Image& whole = broadcast->output;
  for (Image& input : broadcast->inputs) {
    const bool one_pixel = input.height == 1 && input.width == 1;
    if (one_pixel || input.row_elements() == whole.row_elements()) continue;
    Image stretched = input;
    stretched.width = whole.width;
    stretched.channels = whole.channels;
    stretched = lowering.Temporary(stretched);
    lowering.EmitHelper(std::make_unique<StretchLayer>(input, stretched, lowering.isa()));
    input = stretched;
  }
  return broadcast;
}

void Tile(const std::byte* pattern, size_t pattern_bytes, size_t bytes, std::byte* output) {
  Repeat(pattern, 1, pattern_bytes, bytes / pattern_bytes, output);
}

}  // namespace darter::cpu
