#include "cli/files/zip.h"

#include <miniz.h>

#include <memory>

#include "base/check.h"

namespace darter::cli {

Result<std::vector<ZipEntry>> ReadZip(const std::string& path) {
  // Deflate cannot expand further, so only entries that overlap or lie can pass this.
  constexpr uint64_t kMaxExpansion = 1032;
  mz_zip_archive zip{};
  const std::unique_ptr<mz_zip_archive, mz_bool (*)(mz_zip_archive*)> closer(&zip,
                                                                             mz_zip_reader_end);
  const auto damaged = [&] {
    return Invalid("its zip archive is unreadable ({})",
                   mz_zip_get_error_string(mz_zip_get_last_error(&zip)));
  };
  if (!mz_zip_reader_init_file(&zip, path.c_str(), 0)) return damaged();
  uint64_t allowance = mz_zip_get_archive_size(&zip) * kMaxExpansion;
  std::vector<ZipEntry> entries;
  for (mz_uint i = 0; i < mz_zip_reader_get_num_files(&zip); ++i) {
    mz_zip_archive_file_stat entry;
    if (!mz_zip_reader_file_stat(&zip, i, &entry)) return damaged();
    REQUIRE(entry.m_uncomp_size <= allowance, "its zip archive claims more data than it can hold");
    allowance -= entry.m_uncomp_size;
    std::string bytes(entry.m_uncomp_size, '\0');
    if (!mz_zip_reader_extract_to_mem(&zip, i, bytes.data(), bytes.size(), 0)) return damaged();
    entries.push_back({entry.m_filename, std::move(bytes)});
  }
  return entries;
}

}  // namespace darter::cli
