#include "format/read_options.h"

#include <type_traits>

#include "base/check.h"
#include "format/option_fields.h"
#include "format/schema.h"

namespace darter {
namespace {

struct EnumRange {
  template <typename Enum>
  constexpr EnumRange(const char* enum_name, Enum last_value)
      : name(enum_name), last(static_cast<int>(last_value)) {}

  const char* name;
  int last;
};

constexpr EnumRange RangeOf(Padding /*value*/) { return {"padding", Padding::kValid}; }
constexpr EnumRange RangeOf(Activation /*value*/) { return {"activation", Activation::kSignBit}; }
constexpr EnumRange RangeOf(DType /*value*/) { return {"element type", kNumDTypes - 1}; }
constexpr EnumRange RangeOf(MirrorPadMode /*value*/) { return {"mode", MirrorPadMode::kSymmetric}; }
constexpr EnumRange RangeOf(LstmKernel /*value*/) { return {"kernel type", LstmKernel::kBasic}; }
constexpr EnumRange RangeOf(Combiner /*value*/) { return {"combiner", Combiner::kSqrtN}; }
constexpr EnumRange RangeOf(WeightsFormat /*value*/) {
  return {"weights format", WeightsFormat::kShuffled4x16Int8};
}
constexpr EnumRange RangeOf(LshProjectionType /*value*/) {
  return {"projection type", LshProjectionType::kDense};
}
constexpr EnumRange RangeOf(RngAlgorithm /*value*/) {
  return {"algorithm", RngAlgorithm::kThreeFry};
}
constexpr EnumRange RangeOf(ReduceWindowFunction /*value*/) {
  return {"function", ReduceWindowFunction::kAny};
}

// Each field arrives holding its default.
struct FieldReader {
  void operator()(int slot, bool& field) const { field = table.Flag(slot, field); }
  void operator()(int slot, std::string_view& field) const { field = table.String(slot); }

  template <typename T>
  void operator()(int slot, std::span<const T>& field) const {
    field = arrays->Array<T>(table, slot);
  }

  template <typename T>
  void operator()(int slot, T& field) const {
    field = table.Scalar<T>(slot, field);
    if constexpr (std::is_enum_v<T>) {
      const auto value = static_cast<int>(field);
      const EnumRange range = RangeOf(field);
      if (value < 0 || value > range.last) *fault = Invalid("{} {} is unknown", range.name, value);
    }
  }

  ArrayReader* arrays;
  FlatTable table;
  Status* fault;
};

}  // namespace

Result<Options> ReadOptions(ArrayReader& arrays, const FlatTable& node) {
  using enum schema::node::Slot;
  const int second_tag = node.Scalar<uint8_t>(kSecondOptionsTag);
  const int tag =
      second_tag != 0 ? schema::kSecondUnion + second_tag : node.Scalar<uint8_t>(kOptionsTag);
  const FlatTable table = node.Table(second_tag != 0 ? kSecondOptions : kOptions);
  Status fault;
  const Options options =
      VisitFields(tag, {}, FieldReader{.arrays = &arrays, .table = table, .fault = &fault});
  if (!fault.ok()) return fault;
  return options;
}

}  // namespace darter
