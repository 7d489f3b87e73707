#include "delegates/eager/eager.h"

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/check.h"
#include "delegates/eager/find_library.h"
#include "delegates/eager/opaque_values.h"
#include "delegates/eager/refusals.h"
#include "delegates/eager/tensorflow.h"
#include "format/context.h"

namespace darter::delegates {
namespace {

using Handle = TensorFlow::Handle;

// What all the partitions of one interpreter share. Later members refer to earlier ones.
struct Session {
  EagerOptions options;
  std::string library{};
  int threads = 1;
  std::unique_ptr<TensorFlow> tensorflow{};
  OpaqueValues opaque{};
};

class EagerKernel final : public DelegateKernel {
 public:
  EagerKernel(Session& session, int32_t subgraph, Partition partition)
      : session_(session), subgraph_(subgraph), partition_(std::move(partition)) {}

  Status Prepare(std::span<Tensor* const> /*inputs*/,
                 std::span<std::optional<Shape>> /*outputs*/) override {
    if (!steps_.empty()) return {};
    if (session_.tensorflow == nullptr) {
      ASSIGN_OR_RETURN(session_.tensorflow, TensorFlow::Open(session_.library, session_.threads));
    }
    std::vector<Step> steps;
    for (const int32_t index : partition_.nodes) {
      const Node& node = partition_.subgraph->nodes[index];
      ASSIGN_OR_RETURN(flex::NodeDef def, flex::NodeDef::Of(node));
      RETURN_IF_ERROR(AtNode(index, node, CheckAllowed(def)));
      RETURN_IF_ERROR(
          AtNode(index, node, session_.tensorflow->CheckInputCount(def, node.inputs.size())));
      steps.push_back({index, &node, std::move(def)});
      for (const int32_t input : node.inputs) last_reader_[input] = index;
    }
    for (const int32_t output : partition_.outputs) last_reader_.erase(output);
    steps_ = std::move(steps);
    return {};
  }

  Status Run(OpContext& node) override {
    Values values;
    for (int i = 0; i < node.num_inputs(); ++i) {
      ASSIGN_OR_RETURN(values[partition_.inputs[i]], Import(partition_.inputs[i], node.input(i)));
    }
    for (const Step& step : steps_) {
      RETURN_IF_ERROR(AtNode(step.index, *step.node, Execute(step, values)));
    }
    for (int i = 0; i < node.num_outputs(); ++i) {
      const int32_t index = partition_.outputs[i];
      RETURN_IF_ERROR(AtTensor(index, info(index), Export(values[index], node, i)));
    }
    return {};
  }

 private:
  struct Step {
    int32_t index;
    const Node* node;
    flex::NodeDef def;
  };
  using Values = std::unordered_map<int32_t, Handle>;

  const TensorInfo& info(int32_t tensor) const { return partition_.subgraph->tensors[tensor]; }

  // Turns to TensorFlow Text for an operator that TensorFlow lacks. Some of its libraries do not
  // load into every build of TensorFlow, which matters only if no other has the operator.
  Result<bool> FindIsStateful(const flex::NodeDef& def) const {
    TensorFlow& tensorflow = *session_.tensorflow;
    if (const std::optional<bool> is_stateful = tensorflow.IsStateful(def)) return *is_stateful;
    Status fault;
    for (const std::string& library : FindTextLibraries(session_.library)) {
      if (Status loaded = tensorflow.LoadOperators(library); !loaded.ok())
        fault = std::move(loaded);
    }
    if (const std::optional<bool> is_stateful = tensorflow.IsStateful(def)) return *is_stateful;
    if (!fault.ok()) {
      return Unsupported(
          "TensorFlow has no operator {}, and a part of TensorFlow Text that may "
          "have it does not load: {}",
          def.op, fault.message());
    }
    return Unsupported(
        "TensorFlow has no operator {}; if it is one of TensorFlow Text's, such as "
        "a tokenizer, install that with `pip install tensorflow-text`",
        def.op);
  }

  Status CheckAllowed(const flex::NodeDef& def) const {
    ASSIGN_OR_RETURN(const bool is_stateful, FindIsStateful(def));
    return is_stateful && !session_.options.allow_io ? CheckStateIsHarmless(def) : Status();
  }

  Result<Handle> Import(int32_t index, const Tensor& tensor) {
    if (OpaqueValues::IsOpaque(tensor.type)) return session_.opaque.Import(tensor);
    if (!info(index).is_constant()) return session_.tensorflow->Import(tensor);
    Handle& constant = constants_[index];
    if (constant == nullptr) {
      ASSIGN_OR_RETURN(constant, session_.tensorflow->Import(tensor));
    }
    return constant;
  }

  Status Execute(const Step& step, Values& values) {
    std::vector<Handle> inputs;
    for (const int32_t input : step.node->inputs) inputs.push_back(values[input]);
    ASSIGN_OR_RETURN(std::vector<Handle> outputs,
                     session_.tensorflow->Execute(step.def, inputs, step.node->outputs.size()));
    for (const int32_t input : step.node->inputs) {
      const auto last = last_reader_.find(input);
      if (last != last_reader_.end() && last->second == step.index) values.erase(input);
    }
    for (size_t i = 0; i < outputs.size(); ++i)
      values[step.node->outputs[i]] = std::move(outputs[i]);
    return {};
  }

  Status Export(const Handle& value, OpContext& node, int output) {
    const DType type = node.output(output).type;
    if (!OpaqueValues::IsOpaque(type)) return session_.tensorflow->Export(value, node, output);
    ASSIGN_OR_RETURN(const Shape shape, session_.tensorflow->ShapeOf(value, type));
    return session_.opaque.Export(value, shape, {subgraph_, partition_.outputs[output]}, node,
                                  output);
  }

  Session& session_;
  const int32_t subgraph_;
  const Partition partition_;
  std::vector<Step> steps_;
  std::unordered_map<int32_t, int32_t> last_reader_;  // Of the tensors that do not leave.
  Values constants_;
};

class EagerDelegate final : public Delegate {
 public:
  explicit EagerDelegate(EagerOptions options) : session_{std::move(options)} {}

  std::string_view name() const override { return "eager"; }
  bool has_static_shapes() const override { return false; }

  Status Claim(Offer& offer) override {
    session_.threads = offer.threads();
    std::vector<int32_t> taken;
    for (const int32_t index : offer.nodes()) {
      const Node& node = offer.subgraph().nodes[index];
      if (offer.RunsOnCpu(index) || !flex::IsFlex(node)) {
        offer.Decline(index, "it takes only the Flex operators that Darter lacks");
      } else if (const Status fault = CheckTakes(node); !fault.ok()) {
        offer.Decline(index, fault.message());
      } else {
        taken.push_back(index);
      }
    }
    return offer.Take(taken, [&](const Partition& partition) {
      return std::unique_ptr<DelegateKernel>(
          std::make_unique<EagerKernel>(session_, offer.subgraph_index(), partition));
    });
  }

 private:
  Status CheckTakes(const Node& node) {
    ASSIGN_OR_RETURN(const flex::NodeDef def, flex::NodeDef::Of(node));
    REQUIRE(std::ranges::count(node.inputs, kOmitted) == 0, "{} may omit no input", def.op);
    if (!session_.options.allow_io) RETURN_IF_ERROR(CheckStaysInMemory(def));
    if (!found_) found_ = FindTensorFlow(session_.options.library);
    ASSIGN_OR_RETURN(session_.library, *found_);
    return {};
  }

  Session session_;
  std::optional<Result<std::string>> found_;
};

}  // namespace

std::shared_ptr<Delegate> NewEagerDelegate(EagerOptions options) {
  return std::make_shared<EagerDelegate>(std::move(options));
}

}  // namespace darter::delegates
