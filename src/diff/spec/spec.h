#pragma once

// LiteRT's test specs. docs/diff.md has the grammar.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "darter/diff.h"
#include "diff/sides/side.h"

namespace darter::diff {

struct Expectation {
  std::optional<Array> values{};  // Along one axis.
  std::optional<Shape> shape{};

  // What to compare with `actual`, whose shape it takes if it has none. Absent if it has no values
  // and its shape is right.
  Array Beside(const Array& actual) const;
};

struct SpecRun {
  std::string id{};
  int line = 0;
  bool fresh = false;  // Whether it starts from a new interpreter.
  Arrays inputs{};
  std::vector<Expectation> outputs{};
};

// What follows one `load_model`.
struct Script {
  Target target;
  Tolerance tolerance{};
  std::vector<SpecRun> runs{};
};

// A `model` that is not empty stands in for the spec's own, and so does a `signature`.
Result<std::vector<Script>> ReadSpec(const std::string& path, const std::string& model,
                                     const std::string& signature = {});

class SpecWriter {
 public:
  SpecWriter(std::string path, const Target& target, const Tolerance& tolerance);

  void Add(bool fresh, const Arrays& inputs, const Arrays& outputs);
  Status Write() const;

 private:
  void AddPort(std::string_view field, const Port& port, std::string_view value);

  std::string path_;
  const Target& target_;
  bool keyed_ = false;
  std::string header_;
  std::string text_;
  std::vector<Shape> shapes_;
  int runs_ = 0;
};

}  // namespace darter::diff
