// Test specs, for a model that has a small input and output of each type, named after the type.

#include "diff/spec/spec.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <span>
#include <string>

#include "darter/graph_builder.h"
#include "darter/model.h"
#include "fuzz/limit.h"

namespace darter {
namespace {

class FileInMemory {
 public:
  // Returns the path.
  std::string Write(std::span<const std::byte> bytes) const {
    if (ftruncate(descriptor_, 0) != 0 ||
        pwrite(descriptor_, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
      std::abort();
    }
    return "/proc/self/fd/" + std::to_string(descriptor_);
  }

 private:
  int descriptor_ = memfd_create("fuzz", 0);
};

std::string WriteModel() {
  GraphBuilder builder;
  SubgraphBuilder main = builder.main();
  using enum DType;
  for (const DType type : {kFloat32, kFloat16, kInt8, kUInt8, kInt16, kInt32, kInt64, kUInt64,
                           kBool, kComplex64, kString, kInt4}) {
    const int32_t port = main.Input(type, {2}, Name(type));
    if (type == kInt8 || type == kInt16) main.Quantize(port, 0.5F);
    main.Output(port, Name(type));
  }
  main.AddSignature("serving_default");
  return FileInMemory().Write(*WriteTflite(builder.Build()));
}

}  // namespace
}  // namespace darter

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const std::string kModel = darter::WriteModel();
  static const darter::FileInMemory kSpec;
  const auto scripts =
      darter::diff::ReadSpec(kSpec.Write(std::as_bytes(std::span(data, size))), kModel);
  static_cast<void>(scripts);
  return 0;
}
