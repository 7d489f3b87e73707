#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "darter/interpreter.h"
#include "tensorflow/lite/c/common.h"

namespace darter::c_api {

// A runner whose tensors the caller sees, and may change, as TfLiteTensor records.
class Entry {
 public:
  Entry(const Subgraph& subgraph, Runner& runner);
  Entry(const Entry&) = delete;

  const Subgraph& subgraph() const { return subgraph_; }
  Runner& runner() const { return *runner_; }

  // A record is made when it is first asked for, and keeps its address.
  Result<TfLiteTensor*> tensor(int32_t index);
  TfLiteTensor* input(int32_t position) { return &inputs_[position]->tensor; }
  TfLiteTensor* output(int32_t position) { return &outputs_[position]->tensor; }
  // Whether it is the record of an input or an output.
  bool IsPort(const TfLiteTensor* tensor) const;
  bool IsInput(const TfLiteTensor* tensor) const;
  Status CheckReadable(int32_t index) const { return runner_->Read(index).status(); }

  Status Resize(int32_t index, const int* dims, int32_t rank, bool strict);
  Status SetCustomAllocation(int32_t index, const TfLiteCustomAllocation* allocation,
                             int64_t flags);
  Status Allocate();
  Status Invoke();

  // Gives `other`, a runner of the same subgraph, this one's shapes, bindings and inputs.
  Status CopyTo(Runner& other, bool allocate) const;
  // Cannot fail. ShowAll must follow.
  void SwitchTo(Runner& other);
  void ShowAll(bool allocated);
  bool allocated() const { return allocated_; }

 private:
  struct Record {
    Record() = default;
    Record(const Record&) = delete;
    ~Record() { TfLiteTensorFree(&tensor); }

    int32_t index = 0;
    std::string name;
    TfLiteTensor tensor{};
    const Tensor* value = nullptr;  // The runner's.
    void* shown = nullptr;          // Any other data pointer is one that the caller put there.
    std::span<std::byte> bound;     // The caller's memory, if the tensor is in it.
  };

  Record& record(int32_t index);
  Status Bind(Record& record, std::span<std::byte> memory);
  [[gnu::noinline]] Status FollowPointer(Record& record);
  Status TakeStrings();
  void Show(Record& record, void* data);
  void Show(Record& record);

  const Subgraph& subgraph_;
  Runner* runner_;
  std::map<int32_t, Record> records_;
  std::vector<Record*> inputs_;
  std::vector<Record*> outputs_;
  std::vector<Record*> string_inputs_;  // These have data of their own, which each run copies.
  std::vector<Record*> ports_;          // The other inputs and outputs.
  std::vector<Record*> results_;        // Those of them that a run can change.
  std::vector<Record*> kept_;           // Intermediates that have been asked for and have values.
  bool allocated_ = false;
};

}  // namespace darter::c_api
