#include "cpu/layers/sequence/matrix_product.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <span>

#include "base/check.h"
#include "cpu/integer_math.h"
#include "cpu/layers/sequence/quantize_row.h"

namespace darter::cpu {
namespace {

constexpr int32_t kMostUnpackedRows = 4;

template <typename T>
void Gather(const std::byte* from, ptrdiff_t stride, int32_t count, std::byte* to) {
  for (ptrdiff_t i = 0; i < count; ++i) {
    reinterpret_cast<T*>(to)[i] = reinterpret_cast<const T*>(from)[i * stride];
  }
}

}  // namespace

MatrixProduct::MatrixProduct(const ProductPlan& plan, Isa isa)
    : plan_(plan),
      gemm_(&GemmKernelsAt(isa)),
      dots_(&DotKernelsAt(isa)),
      convert_(&ConvertKernelsAt(isa)),
      sampling_(&SamplingKernelsAt(isa)),
      copy_(SpatialKernelsAt(isa).copy),
      form_(plan.arithmetic.scheme == ops::Scheme::kFloat ? Form::kFloat : gemm_->byte_form),
      element_bytes_(integer() ? 1 : 4),
      output_bytes_(BitsOf(plan.output_type) / 8),
      words_(CeilDivide(plan.depth, integer() ? 4 : 1)),
      encoding_(Encoding::For(form_, DType::kInt8, plan.arithmetic.input_zero_point)),
      packs_(integer() || plan.rows > kMostUnpackedRows || plan.left.depth != 1 ||
             (plan.right.line != 1 && plan.depth < dots_->lanes)),
      rows_at_once_(static_cast<int32_t>(std::min<size_t>(
          std::clamp<size_t>(CoreCacheBytes() / 32 / words_, 24, 192), plan.rows))) {}

Result<MatrixProduct> MatrixProduct::Create(Lowering& lowering, const ProductPlan& plan) {
  MatrixProduct product(plan, lowering.isa());
  if (!product.packs_) return product;
  product.panels_ = CutPanels(*product.gemm_, product.form_, 1, plan.columns, product.words_);
  RETURN_IF_ERROR(product.WriteEndings(lowering.stage()));

  const size_t columns = RoundUp(plan.columns, product.gemm_->lanes);
  const size_t depth_bytes = size_t{1} * plan.depth * ElementBytes(product.form_);
  // Kernels read a little before and after what they are given.
  const auto take = [&](size_t bytes) {
    const size_t offset = product.scratch_bytes_ + kAlignment;
    product.scratch_bytes_ = offset + AlignedSize(bytes);
    return offset;
  };
  product.packed_ = take(4 * product.words_ * columns);
  product.lines_ = take(4 * std::max(5 * product.words_, columns));
  product.left_ = take(depth_bytes * product.rows_at_once_);
  if (!product.integer()) return product;

  product.fields_ = take(4 * columns * IntegerField::kCount);
  product.terms_ = take(sizeof(Sample) * product.rows_at_once_);
  product.zeros_.resize(plan.columns);
  product.ones_.resize(depth_bytes + kReadableSlack);
  for (size_t at = 0; at < depth_bytes; at += ElementBytes(product.form_)) product.ones_[at] = 1;
  return product;
}

Status MatrixProduct::WriteEndings(Stage& stage) {
  const Convolution convolution{
      .input = {},
      .output = {.channels = plan_.columns, .element_bytes = static_cast<int32_t>(output_bytes_)},
      .filter = {.constant = plan_.right_value},
      .arithmetic = plan_.arithmetic,
      .type = integer() ? DType::kInt8 : DType::kFloat32,
      .output_type = plan_.output_type};
  ASSIGN_OR_RETURN(EndingWriter writer,
                   EndingWriter::Create(stage, convolution, gemm_->lanes,
                                        CeilDivide(plan_.columns, gemm_->lanes), 0));
  // As if each column had every weight at both of its extremes.
  const std::vector<WeightSums> bounds(plan_.columns, {0, int64_t{2} * 255 * plan_.depth});
  for (const Panel& panel : panels_) {
    endings_.push_back(writer.Write(panel.first_column, panel.columns, bounds));
  }
  return {};
}

double MatrixProduct::cycles() const {
  const double vectors = static_cast<double>(CeilDivide(plan_.columns, gemm_->lanes));
  return vectors * (plan_.rows + 4.0) * (0.55 * plan_.depth / ElementsPerWord(form_) + 3);
}

void MatrixProduct::SetRight(const std::byte* right, std::byte* scratch) const {
  if (!packs_) return;
  if (plan_.right.line == 1) {
    PackRows(right, scratch);
  } else {
    PackColumns(right, scratch);
  }
  if (integer()) FoldZeroPoint(scratch);
}

void MatrixProduct::PackRows(const std::byte* right, std::byte* scratch) const {
  const auto spread = [&](const std::byte* source, size_t first_word, size_t words) {
    for (const Panel& panel : panels_) {
      const auto bytes = static_cast<ptrdiff_t>(4 * PanelWidth(panel));
      copy_(source + ptrdiff_t{4} * panel.first_column,
            {size_t{4} * panel.columns, words, 4 * plan_.right.depth, bytes},
            scratch + packed_ + panel.offset + first_word * bytes);
    }
  };
  // Lanes past the last column keep whatever they held, since their sums are never stored.
  if (!integer()) return spread(right, 0, words_);
  for (size_t word = 0; word < words_; ++word) {
    const auto row = [&](size_t i) {
      const auto at = static_cast<ptrdiff_t>(4 * word + i);
      return at < plan_.depth ? reinterpret_cast<const uint8_t*>(right) + at * plan_.right.depth
                              : zeros_.data();
    };
    const size_t second = form_ == Form::kPairs ? 2 : 1;
    const uint8_t* const rows[] = {row(0), row(second), row(3 - second), row(3)};
    convert_->interleave_quads(rows, plan_.columns, 0, scratch + lines_);
    spread(scratch + lines_, word, 1);
  }
}

void MatrixProduct::PackColumns(const std::byte* right, std::byte* scratch) const {
  const std::span four(reinterpret_cast<uint32_t*>(scratch + lines_), 4 * words_);
  for (const Panel& panel : panels_) {
    auto* const matrix = reinterpret_cast<uint32_t*>(scratch + packed_ + panel.offset);
    for (size_t first = 0; first < PanelWidth(panel); first += 4) {
      for (size_t i = 0; i < 4; ++i) {
        const std::span column = four.subspan(i * words_, words_);
        if (std::cmp_greater_equal(first + i, panel.columns)) {
          std::ranges::fill(column, 0);
          continue;
        }
        column.back() = 0;
        std::memcpy(column.data(),
                    right + (panel.first_column + first + i) * plan_.right.line * element_bytes_,
                    plan_.depth * element_bytes_);
      }
      if (form_ == Form::kPairs) OrderForPairs(four);
      gemm_->write_columns(four.data(), words_, matrix + first, PanelWidth(panel));
    }
  }
}

// Each sum starts at minus what a row of zero points would make of it.
void MatrixProduct::FoldZeroPoint(std::byte* scratch) const {
  const size_t lanes = gemm_->lanes;
  const uint32_t both_zero_points =
      1U * encoding_.zero_point * plan_.arithmetic.weights_zero_point * plan_.depth;
  const auto* const row = reinterpret_cast<const std::byte*>(ones_.data());
  const auto* const sums = reinterpret_cast<const uint32_t*>(scratch + lines_);
  auto* fields = reinterpret_cast<uint32_t*>(scratch + fields_);
  for (size_t i = 0; i < panels_.size(); ++i) {
    const Panel& panel = panels_[i];
    gemm_->of(form_).panel[panel.vectors - 1](
        {.input = {.starts = &row, .count = 1, .length = plan_.depth, .pixels = 1},
         .weights = scratch + packed_ + panel.offset,
         .fields = endings_[i].fields,
         .output = scratch + lines_,
         .channels = panel.columns});
    std::memcpy(fields, endings_[i].fields, 4 * PanelWidth(panel) * IntegerField::kCount);
    for (size_t at = 0; at < PanelWidth(panel); at += lanes) {
      for (size_t lane = 0; lane < lanes; ++lane) {
        fields[lane] = both_zero_points - encoding_.zero_point * sums[at + lane];
        if (dynamic()) fields[DequantizeField::kWeightSum * lanes + lane] = sums[at + lane];
      }
      fields += lanes * IntegerField::kCount;
    }
  }
}

Segments MatrixProduct::LeftOperand(const Call& call, const std::byte*& start,
                                    std::byte* scratch) const {
  const auto source_stride = plan_.left.line * (integer() && !dynamic() ? 1 : 4);
  const bool gathers = plan_.left.depth != 1;
  Segments input{.starts = &start,
                 .count = 1,
                 .length = call.depth,
                 .pixel_stride = source_stride,
                 .pixels = call.rows};
  start = call.left;
  if (!integer() && !gathers) return input;

  start = scratch + left_;
  input.pixel_stride = ptrdiff_t{call.depth} * ElementBytes(form_);
  for (ptrdiff_t i = 0; i < call.rows; ++i) {
    const std::byte* row = call.left + i * source_stride;
    std::byte* const target = scratch + left_ + i * input.pixel_stride;
    if (!integer()) {
      Gather<float>(row, plan_.left.depth, call.depth, target);
      continue;
    }
    if (gathers) {
      (dynamic() ? Gather<float> : Gather<uint8_t>)(row, plan_.left.depth, call.depth,
                                                    scratch + lines_);
      row = scratch + lines_;
    }
    if (dynamic()) {
      std::byte* const quantized = scratch + lines_ + 16 * words_;
      const ops::DynamicQuantization fit = QuantizeRow(
          *sampling_, {reinterpret_cast<const float*>(row), static_cast<size_t>(call.depth)},
          plan_.arithmetic.asymmetric_input, reinterpret_cast<int8_t*>(quantized));
      reinterpret_cast<Sample*>(scratch + terms_)[i] = {fit.scale, fit.zero_point, 0};
      row = quantized;
    }
    const auto* const bytes = reinterpret_cast<const uint8_t*>(row);
    (form_ == Form::kPairs ? convert_->widen_bytes : convert_->copy_bytes)(&bytes, call.depth,
                                                                           encoding_.flip, target);
  }
  return input;
}

void MatrixProduct::MultiplyUnpacked(const Call& call) const {
  for (ptrdiff_t i = 0; i < call.rows; ++i) {
    const auto* const row = reinterpret_cast<const float*>(call.left) + i * plan_.left.line;
    auto* const sums = reinterpret_cast<float*>(call.output) + i * plan_.output_stride;
    if (plan_.right.line == 1) {
      dots_->weigh_rows({call.right, 4 * plan_.right.depth, call.depth, call.columns}, row, sums);
    } else if (call.depth < dots_->lanes) {  // Dots would read before the matrix.
      for (ptrdiff_t j = 0; j < call.columns; ++j) {
        const auto* const column =
            reinterpret_cast<const float*>(call.right) + j * plan_.right.line;
        sums[j] = std::inner_product(row, row + call.depth, column, 0.0F);
      }
    } else {
      dots_->floats({call.right, 4 * plan_.right.line, call.columns, call.depth}, row, sums);
    }
  }
}

void MatrixProduct::Multiply(const Call& call, std::byte* scratch) const {
  if (!packs_) return MultiplyUnpacked(call);
  const GemmKernels::Set& kernels = gemm_->of(form_);
  const std::byte* start = nullptr;
  GemmArgs args{.input = LeftOperand(call, start, scratch),
                .samples = {reinterpret_cast<const Sample*>(scratch + terms_), 1},
                .output_stride = static_cast<ptrdiff_t>(plan_.output_stride * output_bytes_)};
  if (const int32_t zero_point = plan_.arithmetic.weights_zero_point; zero_point != 0) {
    auto* const terms = reinterpret_cast<int32_t*>(scratch + terms_);
    kernels.sum_pixels(args.input, -zero_point, terms);
    args.pixel_terms = terms;
  }
  for (size_t i = 0; i < panels_.size() && panels_[i].first_column < call.columns; ++i) {
    const Panel& panel = panels_[i];
    args.weights = scratch + packed_ + panel.offset;
    args.fields = integer() ? reinterpret_cast<const int32_t*>(scratch + fields_) +
                                  ptrdiff_t{panel.first_column} * IntegerField::kCount
                            : endings_[i].fields;
    args.epilogue = endings_[i].epilogue;
    args.output = call.output + panel.first_column * output_bytes_;
    args.channels = panel.columns;
    kernels.panel[panel.vectors - 1](args);
  }
}

}  // namespace darter::cpu
