#pragma once

#include "cli/commands.h"
#include "darter/interpreter.h"
#include "toolkit/entry_point.h"

namespace darter::cli {

// A model that is ready to run at one entry point.
struct Session {
  Interpreter interpreter;
  EntryPoint entry;
  Runner* runner;

  static Result<Session> Open(const Model& model, const SessionOptions& options);
  // Warns of what delegates have handed back to the CPU.
  void ReportDelegateFailures() const;
  const Graph& graph() const { return interpreter.model().graph(); }
};

}  // namespace darter::cli
