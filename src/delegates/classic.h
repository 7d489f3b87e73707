#pragma once

// LiteRT's classic delegates, the TfLiteDelegate struct, as delegates of ours.

#include <memory>
#include <string>

#include "darter/delegate.h"
#include "darter/status.h"
#include "tensorflow/lite/c/common.h"

namespace darter::delegates {

// Makes a delegate with the library's tflite_plugin_create_delegate; the last owner destroys it.
// The status is kIo if the library cannot be opened.
Result<std::shared_ptr<TfLiteDelegate>> OpenPlugin(const std::string& path,
                                                   const PluginOptions& options);

// Refuses an opaque delegate.
Result<std::shared_ptr<Delegate>> HostClassic(std::shared_ptr<TfLiteDelegate> delegate,
                                              std::string name);

}  // namespace darter::delegates
