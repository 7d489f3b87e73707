#pragma once

#include <functional>
#include <span>
#include <string>

#include "abi/context.h"
#include "darter/delegate.h"

namespace darter::c_api {

// Makes `plan` the context's, with a new node for each partition. The plan must outlive them.
void ShowPlan(std::span<const PlanStep> plan,
              const std::function<TfLiteDelegate*(const std::string&)>& delegate_named,
              abi::Context& context);

}  // namespace darter::c_api
