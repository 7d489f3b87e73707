#include "cpu/layers/operand.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "cpu/kernels/convert.h"

namespace darter::cpu {
namespace {

class OperandLayer final : public Layer {
 public:
  OperandLayer(const Image& source, const Image& result, const OperandRequest& request,
               const ConvertKernels& kernels)
      : request_(request),
        source_height_(source.height),
        source_bytes_(source.row_bytes()),
        left_bytes_(request.margins.left * result.pixel_bytes()),
        right_bytes_(request.margins.right * result.pixel_bytes()) {
    inputs = {source.operand()};
    output = result.operand();
    const bool pairs = request.form == Form::kPairs;
    const bool widens = pairs && source.element_bytes == 1;
    if (request.interleaved_height > 0) {
      group_ = ElementsPerWord(request.form);
      convert_ = widens  ? kernels.interleave_pairs
                 : pairs ? kernels.interleave_shorts
                         : kernels.interleave_quads;
    } else {
      convert_ = widens ? kernels.widen_bytes : kernels.copy_bytes;
    }
    cycles_per_row = 20 + static_cast<double>(result.row_bytes()) / 24;
    if (IsDense()) return;

    const size_t side_bytes =
        std::max(request.margins.left, request.margins.right) * source.pixel_bytes();
    zeros_.assign(std::max(source_bytes_, side_bytes), request.encoding.stored_zero);
    side_.resize(std::max(left_bytes_, right_bytes_));
    const uint8_t* const rows[] = {zeros_.data(), zeros_.data(), zeros_.data(), zeros_.data()};
    convert_(rows, side_bytes, request.encoding.flip, side_.data());
  }

  RowRange Needs(int /*input*/, RowRange rows) const override {
    return RowRange::Within(SourceRow(rows.begin, 0), SourceRow(rows.end - 1, group_ - 1) + 1,
                            source_height_);
  }

  void Run(const LayerCall& call) const override {
    const uint8_t flip = request_.encoding.flip;
    if (IsDense()) {
      return call.ForEachRun(1, [&](int32_t y, int32_t count) {
        const uint8_t* const row = call.input(0).row<uint8_t>(y);
        convert_(&row, count * source_bytes_, flip, call.output().row(y));
      });
    }
    for (int32_t y = call.rows.begin; y < call.rows.end; ++y) {
      const uint8_t* rows[4];
      for (int i = 0; i < group_; ++i) {
        const int64_t source = SourceRow(y, i);
        const bool inside = source >= 0 && source < source_height_;
        rows[i] = inside ? call.input(0).row<uint8_t>(static_cast<int32_t>(source)) : zeros_.data();
      }
      std::byte* const row = call.output().row(y);
      std::copy_n(side_.begin(), left_bytes_, row);
      convert_(rows, source_bytes_, flip, row + left_bytes_);
      std::copy_n(side_.begin(), right_bytes_, row + output.layout.row_bytes - right_bytes_);
    }
  }

 private:
  bool IsDense() const { return group_ == 1 && request_.margins == Margins{}; }

  int64_t SourceRow(int32_t y, int member) const {
    const int32_t dilation = request_.dilation;
    const int64_t padded = group_ == 1 ? y : y + (int64_t{y / dilation} + member) * dilation;
    return padded - request_.margins.top;
  }

  OperandRequest request_;
  ConvertKernels::ToOperand convert_;
  int group_ = 1;
  int32_t source_height_;
  size_t source_bytes_;
  size_t left_bytes_;
  size_t right_bytes_;
  std::vector<uint8_t> zeros_;   // A stored row of padding.
  std::vector<std::byte> side_;  // Converted pixels of it.
};

}  // namespace

Encoding Encoding::For(Form form, DType type, int32_t zero_point) {
  if (BitsOf(type) > 8) return {};
  return OfBytes(type, zero_point, form == Form::kQuads && kQuadsAreSigned);
}

Encoding Encoding::OfBytes(DType type, int32_t zero_point, bool to_signed) {
  const bool flips = (type == DType::kInt8) != to_signed;
  return {.stored_zero = static_cast<uint8_t>(zero_point),
          .flip = static_cast<uint8_t>(flips ? 0x80 : 0),
          .zero_point = zero_point + (flips ? (to_signed ? -128 : 128) : 0)};
}

Image EmitOperand(Lowering& lowering, const Image& input, const OperandRequest& request) {
  Image result = input;
  result.width += request.margins.left + request.margins.right;
  result.height += request.margins.top + request.margins.bottom;
  if (request.form != Form::kFloat) result.element_bytes = ElementBytes(request.form);
  if (request.interleaved_height > 0) {
    result.height = request.interleaved_height;
    result.element_bytes = 4;
  }
  result = lowering.Temporary(result);
  lowering.EmitHelper(
      std::make_unique<OperandLayer>(input, result, request, ConvertKernelsAt(lowering.isa())));
  return result;
}

}  // namespace darter::cpu
