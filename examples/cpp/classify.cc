// Draws a square and asks the demo's model what it is: classify examples/demo/shapes.tflite

#include <darter/interpreter.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>

namespace {

void Check(const darter::Status& status) {
  if (status.ok()) return;
  std::cerr << status.message() << '\n';
  std::exit(EXIT_FAILURE);
}

}  // namespace

int main(int argc, char** argv) {
  const auto model = darter::Model::FromFile(argc > 1 ? argv[1] : "shapes.tflite");
  Check(model.status());
  auto interpreter = darter::Interpreter::Create(*model);
  Check(interpreter.status());
  darter::Runner& runner = interpreter->main();
  Check(runner.Allocate());

  const darter::TensorView<int8_t> image = runner.input(0).view<int8_t>();
  for (const darter::Index& at : darter::Indices(image.shape())) {
    const bool inside = std::min(at[1], at[2]) >= 7 && std::max(at[1], at[2]) < 25;
    image[at] = inside ? 100 : -100;
  }
  Check(runner.Invoke());

  const auto scores = runner.output(0).flat<int8_t>();
  std::cout << "class " << std::ranges::max_element(scores) - scores.begin() << '\n';
}
