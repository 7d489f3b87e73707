#include "tensorflow/lite/delegates/external/external_delegate.h"

#include <map>
#include <memory>
#include <mutex>

#include "abi/thrown.h"
#include "base/check.h"
#include "c_api/reporter.h"
#include "delegates/classic.h"

namespace {

// A plugin's delegate has no room for the function that destroys it.
struct OpenPlugins {
  std::mutex mutex;
  std::multimap<TfLiteDelegate*, std::shared_ptr<TfLiteDelegate>> owners;
};

OpenPlugins& Plugins() {
  static auto* const plugins = new OpenPlugins;  // Static destructors may delete delegates.
  return *plugins;
}

darter::Result<TfLiteDelegate*> Open(const TfLiteExternalDelegateOptions* options) {
  REQUIRE(options && options->lib_path, "an external delegate needs the path of its library");
  darter::PluginOptions pairs;
  for (int i = 0; i < options->count; ++i) pairs.emplace_back(options->keys[i], options->values[i]);
  ASSIGN_OR_RETURN(const auto owner, darter::delegates::OpenPlugin(options->lib_path, pairs));
  const std::scoped_lock lock(Plugins().mutex);
  return Plugins().owners.emplace(owner.get(), owner)->first;
}

}  // namespace

TfLiteExternalDelegateOptions TfLiteExternalDelegateOptionsDefault(const char* lib_path) {
  return {lib_path, 0, {}, {}, TfLiteExternalDelegateOptionsInsert};
}

TfLiteStatus TfLiteExternalDelegateOptionsInsert(TfLiteExternalDelegateOptions* options,
                                                 const char* key, const char* value) {
  if (options->count >= kExternalDelegateMaxOptions || !key || !value) return kTfLiteError;
  options->keys[options->count] = key;
  options->values[options->count++] = value;
  return kTfLiteOk;
}

TfLiteDelegate* TfLiteExternalDelegateCreate(const TfLiteExternalDelegateOptions* options) {
  return darter::c_api::Reporter()(darter::abi::Caught([&] { return Open(options); }));
}

void TfLiteExternalDelegateDelete(TfLiteDelegate* delegate) {
  if (delegate == nullptr) return;
  std::unique_lock lock(Plugins().mutex);
  const auto owner = Plugins().owners.extract(delegate);
  lock.unlock();
}
