#include "c_api/options.h"

#include <cstring>
#include <new>

#include "abi/operator.h"
#include "darter/c_api.h"

namespace {

using darter::Node;
using darter::OpCode;
using Found = std::optional<TfLiteRegistration>;

template <typename Registration>
Found Widened(const Registration* registration) {
  if (registration == nullptr) return {};
  TfLiteRegistration widened{};
  std::memcpy(&widened, registration, sizeof(Registration));
  return widened;
}

Found Widened(const TfLiteOperator* op) {
  if (op == nullptr) return {};
  TfLiteRegistration registration{};
  registration.registration_external = const_cast<TfLiteOperator*>(op);
  registration.inplace_operator = op->inplace_hints;
  return registration;
}

template <typename Kernel, typename Code>
auto Resolver(const Kernel* (*find_builtin)(void*, Code, int),
              const Kernel* (*find_custom)(void*, const char*, int), void* user_data) {
  decltype(TfLiteInterpreterOptions::resolver) resolver;
  if (find_builtin == nullptr && find_custom == nullptr) return resolver;
  return resolver = [=](const Node& node) -> Found {
    if (node.code != OpCode::kCustom && find_builtin != nullptr) {
      return Widened(find_builtin(user_data, static_cast<Code>(node.code), node.version));
    }
    if (node.code == OpCode::kCustom && find_custom != nullptr) {
      return Widened(find_custom(user_data, std::string(node.custom_name).c_str(), node.version));
    }
    return {};
  };
}

template <typename... Arguments>
void SetResolver(TfLiteInterpreterOptions& options, Arguments... arguments) try {
  options.resolver = Resolver(arguments...);
} catch (const std::bad_alloc&) {
  options.incomplete = true;
}

}  // namespace

Found TfLiteInterpreterOptions::Find(const Node& node) const {
  if (resolver) return resolver(node);
  for (auto added = operators.rbegin(); added != operators.rend(); ++added) {
    if (added->code == node.code && node.version >= added->min_version &&
        node.version <= added->max_version &&
        (node.code != OpCode::kCustom || added->custom_name == node.custom_name)) {
      return added->registration;
    }
  }
  return {};
}

TfLiteInterpreterOptions* TfLiteInterpreterOptionsCreate() {
  return new (std::nothrow) TfLiteInterpreterOptions;
}
TfLiteInterpreterOptions* TfLiteInterpreterOptionsCopy(const TfLiteInterpreterOptions* from) try {
  return new TfLiteInterpreterOptions(*from);
} catch (const std::bad_alloc&) {
  return nullptr;
}
void TfLiteInterpreterOptionsDelete(TfLiteInterpreterOptions* options) { delete options; }

void TfLiteInterpreterOptionsSetNumThreads(TfLiteInterpreterOptions* options, int32_t threads) {
  options->threads = threads;
}
void TfLiteInterpreterOptionsAddDelegate(TfLiteInterpreterOptions* options,
                                         TfLiteOpaqueDelegate* delegate) try {
  options->delegates.push_back(delegate);
} catch (const std::bad_alloc&) {
  options->incomplete = true;
}
void TfLiteInterpreterOptionsSetErrorReporter(TfLiteInterpreterOptions* options,
                                              DarterReporter reporter, void* user_data) {
  options->reporter = {reporter, user_data};
}
TfLiteStatus TfLiteInterpreterOptionsEnableCancellation(TfLiteInterpreterOptions* options,
                                                        bool enable) {
  options->cancellation = enable;
  return kTfLiteOk;
}
void TfLiteInterpreterOptionsSetEnableDelegateFallback(TfLiteInterpreterOptions* options,
                                                       bool enable) {
  options->fallback = enable;
}
void TfLiteInterpreterOptionsSetUseNNAPI(TfLiteInterpreterOptions* options, bool enable) {
  options->nnapi = enable;
}
void TfLiteInterpreterOptionsSetTelemetryProfiler(TfLiteInterpreterOptions* options,
                                                  TfLiteTelemetryProfilerStruct* profiler) {
  options->telemetry = profiler != nullptr;
}

void DarterInterpreterOptionsUseReferenceKernels(TfLiteInterpreterOptions* options) {
  options->interpreter.backend = darter::Backend::kReference;
}
void DarterInterpreterOptionsKeepTensor(TfLiteInterpreterOptions* options, int index) try {
  options->interpreter.keep_tensors.push_back(index);
} catch (const std::bad_alloc&) {
  options->incomplete = true;
}
void DarterInterpreterOptionsKeepAllTensors(TfLiteInterpreterOptions* options) {
  options->interpreter.keep_all_tensors = true;
}
void DarterInterpreterOptionsAllowTensorFlowIo(TfLiteInterpreterOptions* options) {
  options->interpreter.delegation.eager.allow_io = true;
}

void TfLiteInterpreterOptionsAddOperator(TfLiteInterpreterOptions* options,
                                         TfLiteOperator* op) try {
  // As in LiteRT, one with a name is custom, whatever its code.
  const bool named = op->custom_name != nullptr;
  options->operators.push_back({named ? OpCode::kCustom : static_cast<OpCode>(op->code),
                                named ? op->custom_name : "", op->version, op->version,
                                *Widened(op)});
} catch (const std::bad_alloc&) {
  options->incomplete = true;
}
void TfLiteInterpreterOptionsAddBuiltinOp(TfLiteInterpreterOptions* options,
                                          TfLiteBuiltinOperator code,
                                          const TfLiteRegistration* registration,
                                          int32_t min_version, int32_t max_version) try {
  options->operators.push_back(
      {static_cast<OpCode>(code), "", min_version, max_version, *registration});
} catch (const std::bad_alloc&) {
  options->incomplete = true;
}
void TfLiteInterpreterOptionsAddCustomOp(TfLiteInterpreterOptions* options, const char* name,
                                         const TfLiteRegistration* registration,
                                         int32_t min_version, int32_t max_version) try {
  options->operators.push_back({OpCode::kCustom, name, min_version, max_version, *registration});
} catch (const std::bad_alloc&) {
  options->incomplete = true;
}

void TfLiteInterpreterOptionsSetOpResolver(
    TfLiteInterpreterOptions* options,
    const TfLiteRegistration* (*find_builtin)(void*, TfLiteBuiltinOperator, int),
    const TfLiteRegistration* (*find_custom)(void*, const char*, int), void* user_data) {
  SetResolver(*options, find_builtin, find_custom, user_data);
}
void TfLiteInterpreterOptionsSetOpResolverV1(
    TfLiteInterpreterOptions* options,
    const TfLiteRegistration_V1* (*find_builtin)(void*, TfLiteBuiltinOperator, int),
    const TfLiteRegistration_V1* (*find_custom)(void*, const char*, int), void* user_data) {
  SetResolver(*options, find_builtin, find_custom, user_data);
}
void TfLiteInterpreterOptionsSetOpResolverV2(
    TfLiteInterpreterOptions* options,
    const TfLiteRegistration_V2* (*find_builtin)(void*, TfLiteBuiltinOperator, int),
    const TfLiteRegistration_V2* (*find_custom)(void*, const char*, int), void* user_data) {
  SetResolver(*options, find_builtin, find_custom, user_data);
}
void TfLiteInterpreterOptionsSetOpResolverV3(
    TfLiteInterpreterOptions* options,
    const TfLiteRegistration_V3* (*find_builtin)(void*, TfLiteBuiltinOperator, int),
    const TfLiteRegistration_V3* (*find_custom)(void*, const char*, int), void* user_data) {
  SetResolver(*options, find_builtin, find_custom, user_data);
}
void TfLiteInterpreterOptionsSetOpResolverExternal(
    TfLiteInterpreterOptions* options, const TfLiteOperator* (*find_builtin)(void*, int, int),
    const TfLiteOperator* (*find_custom)(void*, const char*, int), void* user_data) {
  SetResolver(*options, find_builtin, find_custom, user_data);
}
void TfLiteInterpreterOptionsSetOpResolverExternalWithFallback(
    TfLiteInterpreterOptions* options, const TfLiteOperator* (*find_builtin)(void*, int, int),
    const TfLiteOperator* (*find_custom)(void*, const char*, int),
    const TfLiteRegistration* (*find_classic_builtin)(void*, TfLiteBuiltinOperator, int),
    const TfLiteRegistration* (*find_classic_custom)(void*, const char*, int),
    void* user_data) try {
  const auto first = Resolver(find_builtin, find_custom, user_data);
  const auto second = Resolver(find_classic_builtin, find_classic_custom, user_data);
  if (!first || !second) {
    options->resolver = first ? first : second;
    return;
  }
  options->resolver = [first, second](const Node& node) {
    const Found found = first(node);
    return found ? found : second(node);
  };
} catch (const std::bad_alloc&) {
  options->incomplete = true;
}
