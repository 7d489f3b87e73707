#include "cli/run/label_source.h"

#include <algorithm>

#include "base/check.h"
#include "cli/console.h"
#include "cli/files/zip.h"
#include "toolkit/file.h"

namespace darter::cli {

Result<LabelSource> LabelSource::Open(const RunOptions& options, const ModelMetadata& metadata) {
  LabelSource source;
  source.options_ = &options.result;
  source.packed_.resize(metadata.outputs.size());
  if (!options.result.labels.empty()) {
    ASSIGN_OR_RETURN(source.users_, ReadFile(options.result.labels));
    return source;
  }
  if (std::ranges::all_of(metadata.outputs, &std::string_view::empty, &PortMetadata::labels_file)) {
    return source;
  }
  // Tools that rewrite a model often keep its metadata and drop the archive.
  const Result<std::vector<ZipEntry>> archive = ReadZip(options.session.model);
  if (!archive.ok()) {
    Complain(About("the model's labels are missing", archive.status()).message());
    return source;
  }
  for (size_t i = 0; i < metadata.outputs.size(); ++i) {
    const auto entry =
        std::ranges::find(*archive, metadata.outputs[i].labels_file, &ZipEntry::name);
    if (entry != archive->end()) source.packed_[i] = entry->bytes;
  }
  return source;
}

Result<Labels> LabelSource::For(size_t output, std::optional<int64_t> classes) const {
  if (!options_->labels.empty()) {
    return About(options_->labels, ParseLabels(users_, classes, options_->label_offset));
  }
  if (!IsPacked(output)) return Labels();
  return About("the model's file of labels",
               ParseLabels(packed_[output], classes, options_->label_offset));
}

}  // namespace darter::cli
