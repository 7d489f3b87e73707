#include "darter/tensor_view.h"

#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

#include "darter/complex.h"
#include "darter/packed_views.h"
#include "darter/tensor.h"

namespace darter {
namespace {

TEST(Indices, VisitsEachElementOnceInRowMajorOrder) {
  for (const Shape& shape :
       {Shape{}, Shape{3}, Shape{2, 3, 4}, Shape{2, 0, 4}, Shape::Filled(8, 2)}) {
    int64_t visited = 0;
    for (const Index& index : Indices(shape)) {
      EXPECT_EQ(shape.OffsetOf(index), visited);
      EXPECT_EQ(shape.IndexAt(visited++), index);
    }
    EXPECT_EQ(visited, shape.elements());
  }
}

TEST(TensorView, AddressesByIndexCoordinatesAndSlice) {
  std::array<int32_t, 24> data{};
  std::iota(data.begin(), data.end(), 0);
  const TensorView<int32_t> view(data.data(), {2, 3, 4});
  EXPECT_EQ((view[{1, 0, 2}]), 14);
  EXPECT_EQ(view(0, 2, 3), 11);
  EXPECT_EQ(view.slice({1, 2}).shape(), Shape{4});
  EXPECT_EQ(view.slice({1, 2})(1), 21);
}

template <typename T>
void ExpectScalarAccess() {
  T value{};
  Tensor tensor{.type = kDTypeOf<T>, .data = &value, .bytes = sizeof(T)};
  EXPECT_EQ(*ByteSize(tensor.type, tensor.shape), sizeof(T));
  EXPECT_EQ(&tensor.view<T>()(), &value);
  EXPECT_EQ(&tensor.view<T>()[Index{}], &value);
}

TEST(TensorView, HoldsAScalarOfEveryType) {
  []<typename... Ts>(Ts...) { (ExpectScalarAccess<Ts>(), ...); }(
      bool{}, int8_t{}, int16_t{}, int32_t{}, int64_t{}, uint8_t{}, uint16_t{}, uint32_t{},
      uint64_t{}, Float16{}, BFloat16{}, float{}, double{}, std::complex<float>{},
      std::complex<double>{});
}

TEST(SubByteView, PacksLowestBitsFirst) {
  std::array<uint8_t, 2> data = {0x9F, 0x07};
  SubByteView nibbles({.type = DType::kInt4, .shape = {3}, .data = data.data()});
  EXPECT_EQ((std::array{nibbles[0], nibbles[1], nibbles[2]}), (std::array{-1, -7, 7}));
  nibbles.Set(1, 2);
  EXPECT_EQ(data[0], 0x2F);
  const SubByteView pairs({.type = DType::kInt2, .shape = {2, 2}, .data = data.data()});
  EXPECT_EQ((pairs[Index{1, 0}]), -2);
}

TEST(StringsView, ReadsWhatWasWrittenAndRefusesACutBuffer) {
  std::vector<std::byte> buffer(*StringsWriter::BytesFor(2, 3));
  StringsWriter writer(buffer.data(), 2);
  writer.Append("");
  writer.Append("ab");
  writer.Extend("c");
  EXPECT_TRUE(StringsView::Check(buffer, 2).ok());
  EXPECT_FALSE(StringsView::Check(std::span(buffer).first(buffer.size() - 1), 2).ok());
  const StringsView view({.type = DType::kString, .shape = {2}, .data = buffer.data()});
  EXPECT_EQ(view[0], "");
  EXPECT_EQ(view[1], "abc");
}

TEST(ByteSize, RefusesOverflowEvenBesideAZeroExtent) {
  EXPECT_FALSE(ByteSize(DType::kFloat32, {1 << 30, 1 << 30, 1 << 30}).ok());
  EXPECT_FALSE(ByteSize(DType::kFloat32, {0, 1 << 30, 1 << 30}).ok());
  EXPECT_FALSE(ByteSize(DType::kFloat32, {-1}).ok());
  EXPECT_EQ(*ByteSize(DType::kInt4, {3, 3}), 5);
}

TEST(Float16, RoundTripsEveryValueAndRoundsTiesToEven) {
  for (uint32_t bits = 0; bits <= 0xFFFF; ++bits) {
    const auto value = static_cast<float>(std::bit_cast<Float16>(static_cast<uint16_t>(bits)));
    if (!std::isnan(value)) {
      ASSERT_EQ(Float16(value).bits, bits);
    }
  }
  EXPECT_EQ(static_cast<float>(Float16(2049.0F)), 2048.0F);
  EXPECT_EQ(static_cast<float>(Float16(2051.0F)), 2052.0F);
  EXPECT_EQ(static_cast<float>(Float16(65520.0F)), INFINITY);
}

}  // namespace
}  // namespace darter
