// Looks for a person in two photos, and listens for "yes" or "no" in two recordings.

#include <algorithm>

#include "audio_features.h"
#include "board.h"
#include "darter/micro.h"
#include "keywords.h"
#include "person.h"

namespace {

using board::Check;
using board::Print;
using darter::Tensor;
using darter::micro::Interpreter;

// The two tasks take turns in it.
alignas(darter::micro::kAlignment) std::byte
    arena[std::max(person::kArenaBytes, audio_features::kArenaBytes + keywords::kArenaBytes)];

void Require(bool read) {
  if (!read) Check({darter::StatusCode::kIo, "a sample is cut off"});
}

void PrintAnswer(std::string_view sample, const Tensor& output,
                 std::initializer_list<std::string_view> labels) {
  const std::span<const int8_t> scores = output.flat<int8_t>();
  Print(sample);
  Print(": ");
  Print(labels.begin()[std::ranges::max_element(scores) - scores.begin()]);
  for (const int score : scores) {
    Print(score < 0 ? " -" : " ");
    Print(score < 0 ? -score : score);
  }
  Print("\n");
}

// The photo is an 8-bit grey BMP of the model's size, whose last row comes first.
void LookForPerson(std::string_view photo) {
  Interpreter model;
  Check(model.Load(person::kPlan, arena));
  Tensor pixels = model.input(0);
  const board::File file(photo, ".bmp");
  uint32_t first_pixel = 0;
  file.Seek(10);
  Require(file.Read(std::as_writable_bytes(std::span(&first_pixel, 1))));
  file.Seek(first_pixel);
  const size_t width = pixels.dim(2);
  for (size_t row = pixels.dim(1); row-- > 0;) {
    Require(file.Read(pixels.raw().subspan(row * width, width)));
  }
  Check(model.Invoke());
  PrintAnswer(photo, model.output(0), {"no_person", "person"});
}

// The recording is a second of 16-bit samples at 16 kHz. Each 20 ms gives a row of features.
void ListenForKeyword(std::string_view recording) {
  constexpr size_t kWavHeaderBytes = 44;
  constexpr size_t kHopBytes = 320 * sizeof(int16_t);
  Interpreter front_end;
  Interpreter classifier;
  Check(front_end.Load(audio_features::kPlan, arena));
  Check(classifier.Load(keywords::kPlan, std::span(arena).subspan(audio_features::kArenaBytes)));
  const board::File file(recording, ".wav");
  const std::span<const std::byte> row = front_end.output(0).raw();
  const std::span<std::byte> rows = classifier.input(0).raw();
  for (size_t i = 0; i < rows.size() / row.size(); ++i) {
    file.Seek(kWavHeaderBytes + i * kHopBytes);
    Require(file.Read(front_end.input(0).raw()));
    Check(front_end.Invoke());
    std::ranges::copy(row, &rows[i * row.size()]);
  }
  Check(classifier.Invoke());
  PrintAnswer(recording, classifier.output(0), {"silence", "unknown", "yes", "no"});
}

}  // namespace

void Main() {
  LookForPerson("person");
  LookForPerson("no_person");
  ListenForKeyword("yes_1000ms");
  ListenForKeyword("no_1000ms");
}
