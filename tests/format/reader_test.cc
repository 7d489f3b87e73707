#include "format/reader.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "darter/model.h"
#include "format/sample_graph.h"
#include "format/schema.h"
#include "format/table_writer.h"
#include "format/writer.h"
#include "graph/validate.h"

namespace darter {
namespace {

// Holds bytes right before a page that cannot be read.
class Fence {
 public:
  Fence()
      : memory_(static_cast<std::byte*>(
            mmap(nullptr, 2 * kRoom, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    mprotect(memory_, kRoom, PROT_READ | PROT_WRITE);
  }
  ~Fence() { munmap(memory_, 2 * kRoom); }

  std::span<std::byte> Hold(std::span<const std::byte> bytes) {
    const std::span<std::byte> held = std::span(memory_, kRoom).last(bytes.size());
    std::ranges::copy(bytes, held.begin());
    return held;
  }

 private:
  static constexpr size_t kRoom = 1 << 16;
  std::byte* memory_;
};

class Reader : public testing::TestWithParam<DataPlacement> {
 protected:
  const Graph sample_ = SampleGraph();
  const std::vector<std::byte> file_ = WriteTflite(sample_, GetParam());
};

TEST_P(Reader, GivesBackWhatWasWritten) {
  const Result<Graph> graph = ReadTflite(file_);
  ASSERT_TRUE(graph.ok()) << graph.status().message();
  EXPECT_EQ(Validate(*graph).message(), "");
  EXPECT_EQ(Dump(*graph), Dump(sample_));
  EXPECT_EQ(WriteTflite(*graph, GetParam()), file_);
}

TEST_P(Reader, LeavesWeightsInPlace) {
  const Result<Graph> graph = ReadTflite(file_);
  int weights = 0;
  for (const TensorInfo& info : graph->subgraphs[0].tensors) {
    if (!info.is_constant() || info.tensor.bytes == 0) continue;
    const ptrdiff_t offset = info.tensor.raw().data() - file_.data();
    EXPECT_TRUE(offset > 0 && offset < std::ssize(file_) && offset % 16 == 0) << offset;
    ++weights;
  }
  EXPECT_EQ(weights, 10);
}

TEST_P(Reader, AlignsWhatIsMisaligned) {
  for (int shift = 1; shift < 8; ++shift) {
    std::vector<std::byte> shifted(shift + file_.size());
    std::ranges::copy(file_, shifted.begin() + shift);
    const Result<Graph> graph = ReadTflite(std::span(shifted).subspan(shift));
    ASSERT_TRUE(graph.ok());
    EXPECT_EQ(Dump(*graph), Dump(sample_));
    for (const TensorInfo& info : graph->subgraphs[0].tensors) {
      const Tensor& tensor = info.tensor;
      EXPECT_EQ(reinterpret_cast<uintptr_t>(tensor.data) % std::max(BitsOf(tensor.type) / 8, 1),
                0U);
      EXPECT_EQ(reinterpret_cast<uintptr_t>(tensor.quantization.zero_points.data()) % 8, 0U);
    }
  }
}

TEST_P(Reader, RefusesEveryCutThatLosesContent) {
  Fence fence;
  const std::string whole = Dump(sample_);
  for (size_t size = 8; size < file_.size(); ++size) {
    const Result<Graph> graph = ReadTflite(fence.Hold(std::span(file_).first(size)));
    if (graph.ok()) {
      EXPECT_EQ(Dump(*graph), whole) << size;
    } else {
      EXPECT_TRUE(graph.status().message().starts_with("the model is cut off or damaged"))
          << size << ": " << graph.status().message();
    }
  }
}

TEST_P(Reader, RefusesOrFullyReadsDamagedFiles) {
  constexpr uint32_t kWords[] = {0, 1, 4, 255, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFC, 0xFFFFFFFF};
  Fence fence;
  std::mt19937 random(1);
  int accepted = 0;
  int refused = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    const std::span<std::byte> bytes = fence.Hold(file_);
    bytes[random() % bytes.size()] ^= std::byte{1} << (random() % 8);
    if (trial % 2 == 0) {
      std::memcpy(&bytes[random() % (bytes.size() / 4) * 4], &kWords[random() % 8], 4);
    }
    const Result<Graph> graph = ReadTflite(bytes);
    if (const Status status = graph.ok() ? Validate(*graph) : graph.status(); !status.ok()) {
      EXPECT_FALSE(status.message().empty());
      ++refused;
      continue;
    }
    // Writing reads every byte that the graph points to.
    const std::vector<std::byte> rewritten = WriteTflite(*graph, GetParam());
    const Result<Graph> again = ReadTflite(rewritten);
    ASSERT_TRUE(again.ok()) << trial << ": " << again.status().message();
    EXPECT_EQ(Validate(*again).message(), "") << trial;
    ++accepted;
  }
  EXPECT_GT(accepted, 400);
  EXPECT_GT(refused, 400);
}

INSTANTIATE_TEST_SUITE_P(Data, Reader,
                         testing::Values(DataPlacement::kInside, DataPlacement::kAfter));

TEST(ReaderLimits, RefusesASmallFileThatDescribesAHugeModel) {
  flatbuffers::FlatBufferBuilder builder;
  const std::vector tensors(20000, TableWriter(builder).Finish());
  const std::vector subgraphs(
      20000, TableWriter(builder).Add(schema::subgraph::kTensors, tensors).Finish());
  builder.Finish(TableWriter(builder)
                     .Add(schema::model::kVersion, schema::kVersion)
                     .Add(schema::model::kSubgraphs, subgraphs)
                     .Finish(),
                 schema::kIdentifier.data());
  const Result<Graph> graph =
      ReadTflite(std::as_bytes(std::span(builder.GetBufferPointer(), builder.GetSize())));
  EXPECT_TRUE(graph.status().message().starts_with("the model is damaged: it describes far more"));
}

TEST(ReaderLimits, RefusesNodesThatAllShareOneLongText) {
  const auto read = [](size_t name_bytes, uint64_t options_bytes) {
    flatbuffers::FlatBufferBuilder builder;
    const std::vector codes = {
        TableWriter(builder)
            .Add(schema::operator_code::kCode, OpCode::kCustom)
            .Add(schema::operator_code::kCustomName, std::string(name_bytes, 'x'))
            .Finish()};
    const std::vector nodes(1000, TableWriter(builder)
                                      .Add(schema::node::kCustomOptionsOffset, schema::kLeastOffset)
                                      .Add(schema::node::kCustomOptionsSize, options_bytes)
                                      .Finish());
    const std::vector subgraphs = {
        TableWriter(builder).Add(schema::subgraph::kNodes, nodes).Finish()};
    builder.Finish(TableWriter(builder)
                       .Add(schema::model::kVersion, schema::kVersion)
                       .Add(schema::model::kOperatorCodes, codes)
                       .Add(schema::model::kSubgraphs, subgraphs)
                       .Finish(),
                   schema::kIdentifier.data());
    return ReadTflite(std::as_bytes(std::span(builder.GetBufferPointer(), builder.GetSize())))
        .status();
  };
  EXPECT_EQ(read(20, 100).message(), "");
  for (const Status& status : {read(4000, 100), read(20, 4000)}) {
    EXPECT_TRUE(status.message().starts_with("the model is damaged: it describes far more"));
  }
}

TEST(WriterLimits, RefusesTablesThatAFlatBufferCannotHold) {
  constexpr size_t kBytes = size_t{1} << 31;
  void* const zeros = mmap(nullptr, kBytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(zeros, MAP_FAILED);
  Graph graph;
  graph.description = {static_cast<const char*>(zeros), kBytes};
  EXPECT_EQ(WriteTflite(graph).status().code(), StatusCode::kOutOfMemory);
  munmap(zeros, kBytes);
}

}  // namespace
}  // namespace darter
