#include "c_api/model.h"

#include "abi/thrown.h"
#include "base/check.h"
#include "c_api/reporter.h"
#include "darter/c_api.h"
#include "tensorflow/lite/version.h"

namespace {

using darter::Invalid;
using darter::Model;

TfLiteModel* Adopt(const darter::Result<Model>& model, darter::c_api::Reporter report) try {
  return report(model.status()) == kTfLiteOk ? new TfLiteModel{*model} : nullptr;
} catch (...) {
  report(darter::abi::Thrown());
  return nullptr;
}

}  // namespace

const char* TfLiteVersion() { return TFLITE_VERSION_STRING "+darter." DARTER_VERSION; }
const char* TfLiteExtensionApisVersion() { return TfLiteVersion(); }
int TfLiteSchemaVersion() { return TFLITE_SCHEMA_VERSION; }

const char* DarterBuiltinName(int32_t code) {
  const std::string_view name = Name(static_cast<darter::OpCode>(code));
  return name.empty() ? "" : name.data();
}

TfLiteModel* TfLiteModelCreate(const void* data, size_t size) {
  return TfLiteModelCreateWithErrorReporter(data, size, nullptr, nullptr);
}

TfLiteModel* TfLiteModelCreateWithErrorReporter(const void* data, size_t size,
                                                DarterReporter reporter, void* user_data) {
  if (data == nullptr) return Adopt(Invalid("the model's data is null"), {reporter, user_data});
  const std::span bytes(static_cast<const std::byte*>(data), size);
  return Adopt(darter::abi::Caught([&] { return Model::FromBytes(bytes); }), {reporter, user_data});
}

TfLiteModel* TfLiteModelCreateFromFile(const char* path) {
  return TfLiteModelCreateFromFileWithErrorReporter(path, nullptr, nullptr);
}

TfLiteModel* TfLiteModelCreateFromFileWithErrorReporter(const char* path, DarterReporter reporter,
                                                        void* user_data) {
  if (path == nullptr) return Adopt(Invalid("the model's path is null"), {reporter, user_data});
  return Adopt(darter::abi::Caught([&] { return Model::FromFile(path); }), {reporter, user_data});
}

void TfLiteModelDelete(TfLiteModel* model) { delete model; }
