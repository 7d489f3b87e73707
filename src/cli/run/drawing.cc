#include "cli/run/drawing.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numbers>

namespace darter::cli {
namespace {

// Three dots by five: an octal digit for each row, from the top.
constexpr std::string_view kCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.";
constexpr uint16_t kGlyphs[] = {025755, 065656, 034443, 065556, 074647, 074644, 034553, 055755,
                                072227, 011152, 055655, 044447, 057755, 065555, 025552, 065644,
                                025573, 065655, 034216, 072222, 055557, 055552, 055775, 055255,
                                055222, 071247, 075557, 026227, 061247, 061216, 055711, 074616,
                                034757, 071222, 075757, 075716, 000002};

void Fill(Image& image, const Box& box, Colour colour) {
  for (int32_t y = std::max(box.top, 0); y < std::min(box.bottom, image.height); ++y) {
    for (int32_t x = std::max(box.left, 0); x < std::min(box.right, image.width); ++x) {
      image.at(y, x) = colour;
    }
  }
}

// Takes four dots by seven, with its margins.
void DrawCharacter(Image& image, unsigned char character, int32_t left, int32_t top, int32_t dot,
                   Colour background) {
  Fill(image, {left, top, left + 5 * dot, top + 7 * dot}, background);
  const size_t glyph = kCharacters.find(static_cast<char>(std::toupper(character)));
  for (int i = 0; i < 15 && glyph != std::string_view::npos; ++i) {
    if ((kGlyphs[glyph] >> (14 - i) & 1) == 0) continue;
    const int32_t x = left + (1 + i % 3) * dot;
    const int32_t y = top + (1 + i / 3) * dot;
    Fill(image, {x, y, x + dot, y + dot}, Colour{});
  }
}

}  // namespace

Colour ColourOfClass(int64_t index) {
  const double hue = static_cast<double>(index) * std::numbers::phi;
  Colour colour;
  for (int c = 0; c < 3; ++c) {
    colour[c] = static_cast<uint8_t>(160 + 95 * std::cos(2 * std::numbers::pi * (hue + c / 3.0)));
  }
  return colour;
}

void DrawBox(Image& image, const Box& box, std::string_view caption, Colour colour) {
  const int32_t dot = std::max(2, std::min(image.width, image.height) / 200);
  Fill(image, {box.left, box.top, box.right, box.top + dot}, colour);
  Fill(image, {box.left, box.bottom - dot, box.right, box.bottom}, colour);
  Fill(image, {box.left, box.top, box.left + dot, box.bottom}, colour);
  Fill(image, {box.right - dot, box.top, box.right, box.bottom}, colour);
  for (int32_t i = 0, x = box.left; i < std::ssize(caption) && x < image.width; ++i, x += 4 * dot) {
    DrawCharacter(image, caption[i], x, box.top, dot, colour);
  }
}

}  // namespace darter::cli
