#include "abi/custom_nodes.h"

#include <array>

#include "abi/kernel.h"
#include "abi/opaque.h"
#include "abi/operator.h"
#include "base/check.h"
#include "darter/c_api.h"
#include "exec/node_context.h"
#include "format/context.h"
#include "ops/operands.h"

namespace darter::abi {
namespace {

using NodeRecord = Context::NodeRecord;

template <TfLiteOperator::Step TfLiteOperator::* kStep>
TfLiteStatus CallOpaque(TfLiteContext* context, TfLiteNode* node) {
  const TfLiteOperator& op =
      *reinterpret_cast<NodeRecord*>(node)->registration.registration_external;
  return (op.*kStep)(Opaque(context), Opaque(node));
}

TfLiteStatus RefuseCall(TfLiteContext* context, TfLiteNode* /*node*/) {
  context->ReportError(context, "a kernel cannot call one of Darter's own");
  return kTfLiteError;
}

bool IsOwn(const TfLiteRegistration& kernel) {
  return kernel.prepare == RefuseCall && kernel.invoke == RefuseCall && !kernel.init &&
         !kernel.free;
}

// Gives the node the caller's kernel, keeping the name and version that it has in the model.
void Register(NodeRecord& record, TfLiteRegistration kernel) {
  kernel.builtin_code = record.registration.builtin_code;
  kernel.custom_name = record.registration.custom_name;
  kernel.version = record.registration.version;
  if (const TfLiteOperator* op = kernel.registration_external) {
    kernel.init = nullptr;  // A classic init or free could not tell which operator it is for.
    kernel.free = nullptr;
    kernel.prepare = op->prepare ? CallOpaque<&TfLiteOperator::prepare> : nullptr;
    kernel.invoke = op->invoke ? CallOpaque<&TfLiteOperator::invoke> : nullptr;
  }
  record.registration = kernel;
}

}  // namespace

class CustomNodes::CustomNode : public Operator {
 public:
  CustomNode(Context& context, NodeRecord& record, const Node& source)
      : Operator{.code = source.code,
                 .custom_name = source.custom_name,
                 .inputs = {0, static_cast<int>(source.inputs.size())},
                 .outputs = {0, static_cast<int>(source.outputs.size())},
                 // Nothing says what a kernel does until it does it.
                 .traits = {OpTrait::kSizedInEval, OpTrait::kSideEffects},
                 .prepare = [](OpContext& node) { return Of(node).Prepare(node); },
                 .eval = [](OpContext& node) { return Of(node).Eval(node); }},
        source_(source),
        context_(context),
        node_(record.node),
        kernel_(context, record, InitData(), source.custom_options.size()),
        inputs_(source.inputs.size()),
        outputs_(source.outputs.size()) {
    for (int i = 0; i < std::min<int>(inputs.max, 64); ++i) {
      if (source.inputs[i] != kOmitted && context.tensors[source.inputs[i]].is_variable) {
        variable_inputs = variable_inputs | OperandSet{i};
      }
    }
  }
  CustomNode(const CustomNode&) = delete;
  ~CustomNode() {
    if (free_ && node_.user_data != nullptr) free_(Opaque(&context_), node_.user_data);
  }

  const Node& source() const { return source_; }

  Status InitOpaque(const TfLiteOperator& op) {
    if (op.is_asynchronous) return Unsupported("asynchronous kernels are not supported");
    if (!op.init) return {};
    context_.LeaveRoomForTensors();
    node_.user_data = op.init(Opaque(&context_), InitData(), source_.custom_options.size());
    const bool failed = node_.user_data == TfLiteKernelInitFailed();
    if (!failed) free_ = op.free;
    return context_.Outcome(failed ? kTfLiteError : kTfLiteOk, "the kernel's init");
  }

 private:
  static CustomNode& Of(OpContext& node) {
    return static_cast<CustomNode&>(const_cast<Operator&>(static_cast<NodeContext&>(node).op()));
  }

  const char* InitData() const {
    return static_cast<const char*>(source_.code == OpCode::kCustom ? node_.custom_initial_data
                                                                    : node_.builtin_data);
  }

  void Gather(const OpContext& node) {
    for (int i = 0; i < node.num_inputs(); ++i) {
      inputs_[i] = const_cast<Tensor*>(node.optional_input(i));
    }
    for (int i = 0; i < node.num_outputs(); ++i) outputs_[i] = &node.output(i);
  }

  Status Prepare(OpContext& node) {
    Gather(node);
    RETURN_IF_ERROR(kernel_.Prepare(inputs_));
    for (int i = 0; i < node.num_outputs(); ++i) {
      if (kernel_.IsDynamic(i)) continue;
      ASSIGN_OR_RETURN(const Tensor output, kernel_.output(i));
      RETURN_IF_ERROR(node.SetShape(i, output.shape));
    }
    return {};
  }

  Status Eval(OpContext& node) {
    Gather(node);
    RETURN_IF_ERROR(kernel_.Invoke(inputs_, outputs_));
    for (int i = 0; i < node.num_outputs(); ++i) {
      ASSIGN_OR_RETURN(const Tensor value, kernel_.output(i));
      RETURN_IF_ERROR(node.SetShapeAndBytes(i, value.shape, value.bytes));
      ops::CopyBytes(node.output(i).data, value.data, value.bytes);
    }
    return {};
  }

  const Node& source_;
  Context& context_;
  TfLiteNode& node_;
  Kernel kernel_;
  decltype(TfLiteOperator::free) free_;
  std::vector<Tensor*> inputs_;
  std::vector<Tensor*> outputs_;
};

CustomNodes::CustomNodes() = default;
CustomNodes::~CustomNodes() = default;

Status CustomNodes::Add(const Graph& graph, const FindKernel& find, int threads,
                        bool only_selected) {
  const auto add = [&](int32_t subgraph, int32_t index, const Node& node) -> Status {
    const std::optional<TfLiteRegistration> kernel = find(node);
    REQUIRE(kernel || !only_selected, "version {} is not among the operators that were selected",
            node.version);
    if (!kernel) return {};
    if (IsOwn(*kernel)) {
      REQUIRE(kernel->builtin_code == static_cast<int32_t>(node.code),
              "it cannot be given the kernel of {}",
              Name(static_cast<OpCode>(kernel->builtin_code)));
      return {};
    }
    Context& context = contexts_.try_emplace(subgraph, graph, subgraph, threads).first->second;
    ASSIGN_OR_RETURN(NodeRecord* const record, context.node(index));
    Register(*record, *kernel);
    nodes_.push_back(std::make_unique<CustomNode>(context, *record, node));
    const TfLiteOperator* opaque = kernel->registration_external;
    return opaque == nullptr ? Status() : nodes_.back()->InitOpaque(*opaque);
  };
  for (int32_t subgraph = 0; subgraph < std::ssize(graph.subgraphs); ++subgraph) {
    const std::vector<Node>& nodes = graph.subgraphs[subgraph].nodes;
    for (int32_t i = 0; i < std::ssize(nodes); ++i) {
      RETURN_IF_ERROR(AtSubgraph(subgraph, AtNode(i, nodes[i], add(subgraph, i, nodes[i]))));
    }
  }
  return {};
}

std::unordered_map<const Node*, const Operator*> CustomNodes::operators() const {
  std::unordered_map<const Node*, const Operator*> by_node;
  for (const std::unique_ptr<CustomNode>& node : nodes_) by_node[&node->source()] = node.get();
  return by_node;
}

void CustomNodes::SetThreads(int threads) {
  for (auto& [subgraph, context] : contexts_) context.recommended_num_threads = threads;
}

}  // namespace darter::abi

TfLiteRegistration* DarterOwnKernel(int32_t code) {
  constexpr size_t kCount = std::size({
#define DARTER_CODE(enumerator, name) darter::OpCode::enumerator,
      DARTER_OPCODES(DARTER_CODE)
#undef DARTER_CODE
  });
  static constinit std::array<TfLiteRegistration, kCount> kernels = [] {
    std::array<TfLiteRegistration, kCount> all{};
    for (int32_t i = 0; i < std::ssize(all); ++i) {
      TfLiteRegistration& kernel = all[i];
      kernel.prepare = kernel.invoke = darter::abi::RefuseCall;
      kernel.builtin_code = i;
      kernel.version = 1;
    }
    return all;
  }();
  return code >= 0 && code < std::ssize(kernels) ? &kernels[code] : nullptr;
}
