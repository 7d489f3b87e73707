#include <utility>

#include "base/check.h"
#include "cli/run/feed.h"

namespace darter::cli {
namespace {

Result<Shape> FittedShape(const Array& array, const InputSpec& input) {
  const Shape& shape = array.shape;
  if (input.port.Accepts(shape)) return shape;
  if (shape.rank() + 1 == input.tensor().rank()) {
    Shape batch_of_one{1};
    for (const int32_t extent : shape) batch_of_one.push_back(extent);
    if (input.port.Accepts(batch_of_one)) return batch_of_one;
  }
  const bool same_size = shape.elements() == input.tensor().elements();
  REQUIRE(same_size && input.options.reshape, "the array is {}, but {}{}",
          Describe(array.type, shape), input.Takes(),
          same_size ? " (--reshape keeps the elements in their order)" : "");
  return input.tensor().shape;
}

// Floats are real values. Integers convert only to plain integers, since for any other input they
// could as well be pixels, or quantized in some other way.
Result<Array> Converted(const Array& array, const InputSpec& input) {
  const Tensor& to = input.tensor();
  const bool takes_reals = IsFloat(to.type) || !to.quantization.empty();
  REQUIRE(IsNumeric(array.type) && IsNumeric(to.type) && to.type != DType::kBool &&
              IsFloat(array.type) == takes_reals,
          "the array is {}, but {}", array.type, input.Takes());
  Array converted = Reencoded(array.tensor(), to.type, to.quantization);
  REQUIRE(takes_reals || Reencoded(converted.tensor(), array.type).bytes == array.bytes,
          "the {} array has values out of range, since {}", array.type, input.Takes());
  return converted;
}

}  // namespace

Result<Feed> FeedArray(Array array, const InputSpec& input) {
  ASSIGN_OR_RETURN(const Shape shape, FittedShape(array, input));
  array.shape = shape;
  if (array.type != input.tensor().type) {
    ASSIGN_OR_RETURN(array, Converted(array, input));
  }
  return Feed{std::move(array)};
}

}  // namespace darter::cli
