#pragma once

#include <nanobind/nanobind.h>

namespace darter::python {

void DefineDiff(nanobind::module_& module);

}  // namespace darter::python
