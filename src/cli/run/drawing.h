#pragma once

#include <cstdint>
#include <string_view>

#include "cli/files/image.h"

namespace darter::cli {

// From the left and top up to the right and bottom, in pixels. It may reach outside the image.
struct Box {
  int32_t left = 0;
  int32_t top = 0;
  int32_t right = 0;
  int32_t bottom = 0;
};

// Bright, and far from those of neighbouring classes.
Colour ColourOfClass(int64_t index);

// The caption shows Latin letters, digits and full stops.
void DrawBox(Image& image, const Box& box, std::string_view caption, Colour colour);

}  // namespace darter::cli
