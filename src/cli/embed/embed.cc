#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <nlohmann/json.hpp>

#include "base/check.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/embed/namespace_name.h"
#include "cli/embed/operator_list.h"
#include "cli/embed/portable_plan.h"
#include "darter/micro.h"
#include "darter/model.h"
#include "toolkit/file.h"

namespace darter::cli {
namespace {

static_assert(micro::kPlanVersion == DARTER_VERSION);

constexpr std::string_view kHeader = R"(#pragma once

// Written by `darter embed` for {target}.

#include "darter/micro.h"

static_assert(darter::micro::kPlanVersion == "{version}", "run `darter embed` again for this release");

namespace {name} {{

inline constexpr size_t kArenaBytes = {arena_bytes};

extern const darter::micro::Plan kPlan;
// The .tflite file, to which the plan refers.
alignas(darter::micro::kAlignment) extern const unsigned char kFile[{file_bytes}];

}}  // namespace {name}
)";

constexpr std::string_view kSource = R"(// Written by `darter embed`.

#include "{name}.h"

#include <array>

#include "ops/operators.h"

namespace {name} {{
namespace {{

constexpr std::array<const darter::Operator*, {operator_count}> kOperators = {{{operators}
}};

union Word {{
  uint64_t bits;
  const void* pointer;
}};

// The memory plan and the prepared parameters.
constinit const Word kTables[{word_count}] = {{{tables}
}};

}}  // namespace

alignas(darter::micro::kAlignment) const unsigned char kFile[] = {{{file}
}};

constinit const darter::micro::Plan kPlan = {{kFile, kTables, kOperators}};

}}  // namespace {name}
)";

template <typename Items, typename Speller>
std::string Initializers(const Items& items, size_t per_line, Speller spell) {
  std::string text;
  for (size_t i = 0; i < items.size(); ++i) {
    text += i % per_line == 0 ? "\n    " : " ";
    text += spell(items[i]);
    text += ',';
  }
  return text;
}

std::string SourceText(std::string_view name, std::span<const std::byte> file,
                       const OperatorList& list, const PortablePlan& plan) {
  const auto address = [](std::string_view symbol) {
    return fmt::format("&darter::ops::{}", symbol);
  };
  const auto word = [](const PortablePlan::Word& each) {
    return each.is_pointer ? fmt::format("{{.pointer = kTables + {}}}", each.value)
                           : fmt::format("{{{:#x}}}", each.value);
  };
  const auto number = [](std::byte each) { return std::to_string(static_cast<int>(each)); };
  return fmt::format(kSource, fmt::arg("name", name),
                     fmt::arg("operator_count", list.symbols.size()),
                     fmt::arg("operators", Initializers(list.symbols, 1, address)),
                     fmt::arg("word_count", plan.tables.size()),
                     fmt::arg("tables", Initializers(plan.tables, 4, word)),
                     fmt::arg("file", Initializers(file, 19, number)));
}

Status WriteSources(const EmbedOptions& options, std::span<const std::byte> file,
                    const OperatorList& list, const PortablePlan& plan, Json& saved) {
  RETURN_IF_ERROR(CreateFolder(options.folder));
  const std::string stem = std::filesystem::path(options.folder) / options.name;
  saved = {stem + ".h", stem + ".cc"};
  RETURN_IF_ERROR(WriteFile(stem + ".cc", SourceText(options.name, file, list, plan)));
  return WriteFile(
      stem + ".h",
      fmt::format(kHeader, fmt::arg("target", options.target),
                  fmt::arg("version", micro::kPlanVersion), fmt::arg("name", options.name),
                  fmt::arg("arena_bytes", plan.arena_bytes), fmt::arg("file_bytes", file.size())));
}

}  // namespace

Status Embed(const EmbedOptions& options) {
  RETURN_IF_ERROR(CheckNamespaceName(options.name));
  ASSIGN_OR_RETURN(const Model model, Model::FromFile(options.model));
  const std::span<const std::byte> file = model.graph().file;
  const std::string subject = fmt::format("cannot embed '{}'", options.model);
  const OperatorList list = ListOperators(model.graph());
  ASSIGN_OR_RETURN(const PortablePlan plan, About(subject, MakePortablePlan(file, list)));

  std::vector<std::string_view> names;
  std::ranges::transform(list.operators, std::back_inserter(names), &Operator::name);
  const size_t plan_bytes = plan.tables.size() * sizeof(uint64_t);
  Json saved = Json::array();
  if (!options.folder.empty()) RETURN_IF_ERROR(WriteSources(options, file, list, plan, saved));
  if (options.json) {
    PrintJson({{"model", options.model},
               {"target", options.target},
               {"arena_bytes", plan.arena_bytes},
               {"loading_arena_bytes", plan.loading_arena_bytes},
               {"model_bytes", file.size()},
               {"plan_bytes", plan_bytes},
               {"operators", names},
               {"saved", saved}});
    return {};
  }
  PrintLine("Arena      {} bytes", plan.arena_bytes);
  PrintLine("Constants  {} bytes of model and {} of plan", file.size(), plan_bytes);
  PrintLine("Operators  {}", fmt::format("{}", fmt::join(names, ", ")));
  for (const Json& path : saved) PrintLine("Wrote      {}", path.get<std::string>());
  return {};
}

}  // namespace darter::cli
