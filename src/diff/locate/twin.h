#pragma once

// The reference's values where it runs another version of the subject's model.

#include <map>
#include <optional>

#include "diff/locate/crop.h"

namespace darter::diff {

class Twin {
 public:
  static Result<Twin> Run(const Contender& reference, const Contender& subject,
                          std::span<const Arrays> runs);

  // Both are under the subject's indices. The first has the values of the reference's own run.
  const Traces& whole() const { return whole_; }
  // What each node gives on those, as rounded and clipped as the subject's tensors hold them. So
  // the noise of a tensor counts against the node that writes it, and not again where it is read.
  const Traces& alone() const { return alone_; }

  // The part of the reference's graph that has the outputs of a cut of the subject's, if one does.
  std::optional<Case> CaseFor(const Cut& cut, size_t first_run, size_t num_runs) const;

 private:
  explicit Twin(const Contender& reference) : cutter_(reference.graph, reference.subgraph) {}

  Traces Renamed(const Traces& own) const;

  Cutter cutter_;
  std::map<int32_t, int32_t> matches_;  // The reference's tensor for each of the subject's.
  Traces operands_;                     // What its nodes read to give `alone_`.
  Traces whole_;
  Traces alone_;
};

}  // namespace darter::diff
