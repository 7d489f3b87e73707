#pragma once

// The inner loops of every reference kernel that multiplies an input by weights. They are also the
// microcontroller's, so four sums at a time stay in registers, and what is inlined is spelled out:
// firmware is optimized for size.

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

namespace darter::ops {

// An offset into the input and one into the weights. Those that nothing reads may wrap around.
struct Offsets {
  size_t input = 0;
  size_t weights = 0;

  [[gnu::always_inline]] void operator+=(const Offsets& step) {
    input += step.input;
    weights += step.weights;
  }
};

// The taps of a filter that fall inside an image.
struct Taps {
  Offsets first{};
  int32_t rows = 0;
  int32_t columns = 0;
  Offsets row_step{};
  Offsets column_step{};

  // Calls visit(offsets) for each, counted from `row`.
  template <typename Visitor>
  [[gnu::always_inline]] void ForEach(Offsets row, const Visitor& visit) const {
    if (rows == 0 || columns == 0) return;
    row += first;
    int32_t rows_left = rows;
    do {
      Offsets at = row;
      int32_t columns_left = columns;
      do {
        visit(at);
        at += column_step;
      } while (--columns_left != 0);
      row += row_step;
    } while (--rows_left != 0);
  }
};

// Operands are named by their offsets. Each sum takes its terms one by one and in order, so a float
// result does not depend on how a kernel cuts its work. `Weights` is a pointer or a SubByteView.
template <typename Input, typename Weights>
struct Products {
  // Unsigned for 8-bit inputs, so that overflow wraps as it does in vector instructions.
  using Sum = std::conditional_t<std::is_same_v<Input, float>, float,
                                 std::conditional_t<sizeof(Input) == 1, uint32_t, int64_t>>;

  const Input* input;
  Weights weights;
  int32_t input_zero_point = 0;
  int32_t weights_zero_point = 0;

  // To each sum, the dot product of `depth` inputs and a row of weights; rows are `stride` apart.
  void AddDots(size_t input_at, size_t weight_at, size_t stride, size_t depth,
               std::span<Sum> sums) const {
    size_t done = 0;
    if constexpr (kFoursFit) {
      for (const size_t end = depth != 0 ? InFours(sums) : 0; done < end; done += 4) {
        AddFourDots(input + input_at, weights + weight_at + done * stride, stride, depth,
                    &sums[done]);
      }
    }
    for (; done < sums.size(); ++done) {
      const size_t row = weight_at + done * stride;
      Sum sum = sums[done];
      for (size_t i = 0; i < depth; ++i) sum += Product(input_at + i, row + i);
      sums[done] = sum;
    }
  }

  // To consecutive sums, one input times consecutive weights.
  void AddScaled(size_t input_at, size_t weight_at, std::span<Sum> sums) const {
    const Products local = *this;
    for (Sum& sum : sums) sum += local.Product(input_at, weight_at++);
  }

  // To consecutive sums, for each tap, consecutive weights times inputs that are kInputStep apart.
  template <size_t kInputStep>
  void AddTaps(const Taps& taps, Offsets at, std::span<Sum> sums) const {
    size_t done = 0;
    if constexpr (kFoursFit) {
      for (const size_t end = InFours(sums); done < end; done += 4, at += {4 * kInputStep, 4}) {
        AddFourTaps<kInputStep>(taps, at.input, at.weights, &sums[done]);
      }
    }
    if (done == sums.size()) return;
    taps.ForEach(at, [local = *this, rest = sums.subspan(done)](Offsets tap) {
      for (Sum& sum : rest) {
        sum += local.Product(tap.input, tap.weights);
        tap += {kInputStep, 1};
      }
    });
  }

 private:
  static constexpr bool kFloat = std::is_same_v<Input, float>;
  static constexpr bool kFoursFit = std::is_pointer_v<Weights> && sizeof(Sum) == 4;
  static constexpr bool kUnsigned = std::is_same_v<Weights, const uint8_t*>;

  // How many of the sums can go in fours, whose loops assume the usual zero points.
  [[gnu::always_inline]] size_t InFours(std::span<Sum> sums) const {
    if constexpr (!kFloat) {
      const bool usual =
          kUnsigned ? std::in_range<uint8_t>(weights_zero_point) : weights_zero_point == 0;
      if (!usual || !std::in_range<Input>(input_zero_point)) return 0;
    }
    return sums.size() / 4 * 4;
  }

  [[gnu::always_inline]] Sum Product(size_t input_at, size_t weight_at) const {
    if constexpr (kFloat) {
      return input[input_at] * static_cast<float>(weights[weight_at]);
    } else {
      return static_cast<Sum>(static_cast<int16_t>(input[input_at] - input_zero_point) *
                              static_cast<int16_t>(weights[weight_at] - weights_zero_point));
    }
  }

  // The same for the usual zero points. Their types tell compilers that factors fit 16 bits.
  [[gnu::always_inline]] Sum Times(Input value, auto weight) const {
    if constexpr (kFloat) {
      return value * static_cast<float>(weight);
    } else {
      return (value - static_cast<Input>(input_zero_point)) *
             (weight - (kUnsigned ? static_cast<uint8_t>(weights_zero_point) : 0));
    }
  }

  [[gnu::noinline]] void AddFourDots(const Input* values, Weights first, size_t stride,
                                     size_t depth, Sum* sums) const {
    Sum four[4] = {sums[0], sums[1], sums[2], sums[3]};
    Weights third = first + 2 * stride;
    const Input* const end = values + depth;
    do {
      const Input value = *values++;
      four[1] += Times(value, first[stride]);
      four[0] += Times(value, *first++);
      four[3] += Times(value, third[stride]);
      four[2] += Times(value, *third++);
    } while (values != end);
    Put(four, sums);
  }

  template <size_t kInputStep>
  [[gnu::noinline, gnu::flatten]] void AddFourTaps(const Taps& taps, size_t input_at,
                                                   size_t weight_at, Sum* sums) const {
    Sum four[4] = {sums[0], sums[1], sums[2], sums[3]};
    taps.ForEach({input_at, weight_at}, [&](Offsets tap) {
      const Input* values = input + tap.input;
      const Weights first = weights + tap.weights;
      four[0] += Times(values[0], first[0]);
      four[1] += Times(values[kInputStep], first[1]);
      four[2] += Times(values[2 * kInputStep], first[2]);
      four[3] += Times(values[3 * kInputStep], first[3]);
    });
    Put(four, sums);
  }

  [[gnu::always_inline]] static void Put(const Sum (&four)[4], Sum* sums) {
    sums[0] = four[0];
    sums[1] = four[1];
    sums[2] = four[2];
    sums[3] = four[3];
  }
};

template <typename Input, typename Weights>
Products(const Input*, Weights, int32_t = 0, int32_t = 0) -> Products<Input, Weights>;

}  // namespace darter::ops
