#pragma once

// The tables of a plan. They hold no pointers and have one layout on every processor, so a desktop
// can make them for a microcontroller. The arena holds the state, then the main subgraph's frame.

#include <cstddef>
#include <cstdint>

#include "darter/dtype.h"
#include "darter/micro.h"

namespace darter::micro {

inline constexpr uint32_t kMaxBytes = (1U << 29) - kAlignment;

template <typename T>
constexpr T AlignUp(T bytes) {
  return (bytes + T{kAlignment - 1}) / T{kAlignment} * T{kAlignment};
}

enum class Space : uint8_t {
  kNone,
  kModel,
  kTables,
  kState,  // Lasts from one run to the next.
  kFrame,  // Lasts for one run of a subgraph. A callee's frame is its caller's scratch.
};

class Place {
 public:
  Place() = default;
  Place(Space space, size_t offset)
      : bits_((static_cast<uint32_t>(offset) << 3) | static_cast<uint32_t>(space)) {}

  Space space() const { return static_cast<Space>(bits_ & 7); }
  uint32_t offset() const { return bits_ >> 3; }
  bool is_constant() const { return space() == Space::kModel || space() == Space::kTables; }

 private:
  uint32_t bits_ = 0;
};

template <typename T>
struct List {
  Place first{};
  uint32_t size = 0;
};

struct TensorRecord {
  Place data{};
  Place extents{};
  Place zero_points{};
  Place scales{};
  DType type{};
  uint8_t rank = 0;
  int8_t channel_axis = -1;  // If there is a scale for each of its slices.
  uint8_t held_rows = 0;     // Inside a chain: `data` has room for only this many.
};

// How the rows of an output depend on those of the inputs.
enum class RowRule : uint8_t { kNone, kSameRow, kConvolution, kPool };

// What few nodes have.
struct NodeExtras {
  Place intermediates{};
  Place scratch{};
  Place state{};
  Place options{};  // The leading bytes of an Options.
  List<uint8_t> custom_options{};
  // The first node of a chain may have scratch. Then the chain's input moves this far into it, and
  // the output grows from its start, over the rows that are done with.
  uint32_t input_shift = 0;
  uint8_t num_intermediates = 0;
  uint8_t options_bytes = 0;
  uint8_t callee_ports = 0;  // Inputs and outputs of the subgraphs that it calls.
};

struct NodeRecord {
  Place inputs{};
  Place outputs{};
  Place params{};
  Place extras{};
  uint16_t op = 0;
  uint8_t num_inputs = 0;
  uint8_t num_outputs = 0;
  uint8_t chain = 0;  // How many nodes, from this one on, run together row by row.
  RowRule row_rule = RowRule::kNone;
  bool skipped = false;  // Its outputs are constants, or already in place.
};

enum class Progress : uint8_t { kRead, kPreparing, kPrepared, kFailed };

struct SubgraphRecord {
  List<TensorRecord> tensors{};
  List<NodeRecord> nodes{};
  List<int32_t> inputs{};
  List<int32_t> outputs{};
  uint32_t frame_bytes = 0;
  Progress progress = Progress::kRead;
};

// A resource variable, or the flag of a CALL_ONCE. In the state, its value follows a ResourceHead.
struct ResourceRecord {
  Place head{};
  uint32_t capacity = 0;
};

struct ResourceHead {
  uint32_t bytes;
  DType type;
  bool has_value;
};
static_assert(sizeof(ResourceHead) == kAlignment);

// The start of the tables.
struct Header {
  List<SubgraphRecord> subgraphs{};
  List<ResourceRecord> resources{};
  uint32_t state_bytes = 0;
};

}  // namespace darter::micro
