// Compares two ways of running a model: compare MODEL REFERENCE SUBJECT

#include <darter/diff.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: compare MODEL REFERENCE SUBJECT\n";
    return 2;
  }
  const auto report =
      darter::diff::Compare({.model = argv[1], .reference = argv[2], .subject = argv[3]});
  if (!report.ok()) {
    std::cerr << report.status().message() << '\n';
    return 2;
  }
  std::cout << darter::diff::Verdict(*report) << '\n';
  return report->agrees() ? 0 : 1;
}
