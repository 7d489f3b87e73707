#pragma once

// What this build can run.

#include <nanobind/nanobind.h>

namespace darter::python {

nanobind::list IsaNames();
nanobind::dict OperatorTable();

}  // namespace darter::python
