#include <fmt/format.h>

#include "base/check.h"
#include "cli/console.h"
#include "cli/diff/commands.h"
#include "diff/report/wording.h"
#include "toolkit/file.h"

namespace darter::cli {
namespace {

using Outcome = Result<std::vector<diff::Invocation>>;

std::string NameOf(const diff::Invocation& invocation) {
  return fmt::format("line {}{}", invocation.line,
                     invocation.id.empty() ? "" : fmt::format(" (id {})", invocation.id));
}

std::vector<std::string> Complaints(const diff::Invocation& invocation) {
  std::vector<std::string> lines;
  for (const diff::OutputDifference& output : invocation.failures) {
    lines.push_back(fmt::format("{}: {}", output.name, diff::Summary(output.difference)));
    for (const diff::Mismatch& example : output.difference.examples) {
      lines.push_back("  at " + diff::Summary(example));
    }
  }
  return lines;
}

size_t CountFailures(const std::vector<diff::Invocation>& invocations) {
  size_t count = 0;
  for (const diff::Invocation& invocation : invocations)
    count += invocation.failures.empty() ? 0 : 1;
  return count;
}

// JUnit files must be well formed whatever bytes a name has, so they keep to ASCII.
std::string XmlText(std::string text) {
  for (char& c : text) c = static_cast<unsigned char>(c) > '~' ? '?' : c;
  return diff::Escaped(text);
}

std::string JUnitSuite(const std::string& spec, const Outcome& outcome) {
  const std::string name = XmlText(spec);
  std::string xml =
      fmt::format("<testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\">\n", name,
                  outcome.ok() ? outcome->size() : 1, outcome.ok() ? CountFailures(*outcome) : 0,
                  outcome.ok() ? 0 : 1);
  if (!outcome.ok()) {
    return xml + fmt::format(
                     "<testcase classname=\"{}\" name=\"spec\"><error message=\"{}\"/>"
                     "</testcase>\n</testsuite>\n",
                     name, XmlText(std::string(outcome.status().message())));
  }
  for (const diff::Invocation& invocation : *outcome) {
    xml +=
        fmt::format("<testcase classname=\"{}\" name=\"{}\">", name, XmlText(NameOf(invocation)));
    if (const std::vector<std::string> lines = Complaints(invocation); !lines.empty()) {
      xml += fmt::format("<failure message=\"{}\">", XmlText(lines[0]));
      for (const std::string& line : lines) xml += XmlText(line) + "\n";
      xml += "</failure>";
    }
    xml += "</testcase>\n";
  }
  return xml + "</testsuite>\n";
}

}  // namespace

// A spec that cannot run does not stop the others.
Result<bool> Test(const TestOptions& options) {
  std::string xml = "<?xml version=\"1.0\"?>\n<testsuites>\n";
  size_t failures = 0;
  size_t errors = 0;
  for (const std::string& spec : options.specs) {
    const Outcome outcome = diff::Replay(spec, options.replay);
    xml += JUnitSuite(spec, outcome);
    if (!outcome.ok()) {
      Complain(outcome.status().message());
      ++errors;
      continue;
    }
    const size_t failed = CountFailures(*outcome);
    failures += failed;
    PrintLine("{}: {} of {} invocations pass", spec, outcome->size() - failed, outcome->size());
    for (const diff::Invocation& invocation : *outcome) {
      if (!invocation.failures.empty()) PrintLine("  {} fails", NameOf(invocation));
      for (const std::string& line : Complaints(invocation)) PrintLine("    {}", line);
    }
  }
  if (!options.junit.empty()) RETURN_IF_ERROR(WriteFile(options.junit, xml + "</testsuites>\n"));
  REQUIRE(errors == 0, "{} of {} specs could not be run", errors, options.specs.size());
  return failures == 0;
}

}  // namespace darter::cli
