#pragma once

// Phrases that the terminal, the page and JUnit files share.

#include <string>
#include <string_view>
#include <vector>

#include "darter/diff.h"

namespace darter::diff {

// "node 3 (CONV_2D 'conv/relu')", with its subgraph unless that is the main one.
std::string Named(const Layer& layer);
// "12 of 1000 differ (2 NaN); worst 0.5 (2 steps), relative 0.1; cosine 0.99, SNR 41.0 dB"
std::string Summary(const Difference& difference);
// "[0, 12, 7, 3]: expected 4, got 5"
std::string Summary(const Mismatch& mismatch);
// "41.0 dB", or "exact".
std::string Noise(const Difference& difference);

// Up to `most` of the layers that do not agree or that saturate, the noisiest first.
std::vector<const Layer*> Noisiest(const Report& report, size_t most);

// As text or as an attribute's value, in HTML or XML.
std::string Escaped(std::string_view text);

}  // namespace darter::diff
