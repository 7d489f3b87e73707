#include <utility>
#include <vector>

#include "base/check.h"
#include "delegates/classic.h"
#include "delegates/library.h"

namespace darter {
namespace delegates {
namespace {

using Create = TfLiteDelegate*(const char* const* keys, const char* const* values, size_t count,
                               void (*report)(const char*));
using Destroy = void(TfLiteDelegate*);

// The callback has no argument that could say whose the report is.
thread_local std::string reported;

void Report(const char* message) {
  if (message != nullptr) reported.append(": ").append(message);
}

}  // namespace

Result<std::shared_ptr<TfLiteDelegate>> OpenPlugin(const std::string& path,
                                                   const PluginOptions& options) {
  ASSIGN_OR_RETURN(const Library library, Library::Open(path));
  auto* const create = library.Find<Create>("tflite_plugin_create_delegate");
  auto* const destroy = library.Find<Destroy>("tflite_plugin_destroy_delegate");
  if (create == nullptr && library.Find<void>("TFL_TheStableDelegate") != nullptr) {
    return Unsupported("{} is a stable delegate, and only classic ones are supported", path);
  }
  REQUIRE(create && destroy, "{} is not a delegate plugin, as it lacks tflite_plugin_{}_delegate",
          path, create ? "destroy" : "create");
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : options) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  reported.clear();
  TfLiteDelegate* const delegate = create(keys.data(), values.data(), options.size(), Report);
  REQUIRE(delegate, "{} could not create its delegate{}", path, reported);
  return std::shared_ptr<TfLiteDelegate>(delegate, destroy);
}

}  // namespace delegates

Result<std::shared_ptr<Delegate>> LoadDelegate(const std::string& path,
                                               const PluginOptions& options) {
  ASSIGN_OR_RETURN(std::shared_ptr<TfLiteDelegate> delegate, delegates::OpenPlugin(path, options));
  return delegates::HostClassic(std::move(delegate), path.substr(path.rfind('/') + 1));
}

}  // namespace darter
