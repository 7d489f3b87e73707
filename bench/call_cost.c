// Prints the nanoseconds of one call through the C interface: copy in, invoke and copy out. It is
// the least of many rounds, on whichever libtensorflowlite_c.so the loader finds.

#include <stdio.h>
#include <time.h>

#include "tensorflow/lite/c/c_api.h"

static double Now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char** argv) {
  enum { kRounds = 200, kCalls = 2000 };
  TfLiteInterpreter* interpreter =
      TfLiteInterpreterCreate(TfLiteModelCreateFromFile(argv[argc - 1]), NULL);
  if (!interpreter || TfLiteInterpreterAllocateTensors(interpreter) != kTfLiteOk) return 1;
  TfLiteTensor* input = TfLiteInterpreterGetInputTensor(interpreter, 0);
  const TfLiteTensor* output = TfLiteInterpreterGetOutputTensor(interpreter, 0);
  void* given = calloc(1, TfLiteTensorByteSize(input));
  void* result = calloc(1, TfLiteTensorByteSize(output));
  double least = 1e30;
  for (int round = 0; round < kRounds; ++round) {
    const double start = Now();
    for (int call = 0; call < kCalls; ++call) {
      if (TfLiteTensorCopyFromBuffer(input, given, TfLiteTensorByteSize(input)) != kTfLiteOk ||
          TfLiteInterpreterInvoke(interpreter) != kTfLiteOk ||
          TfLiteTensorCopyToBuffer(output, result, TfLiteTensorByteSize(output)) != kTfLiteOk) {
        return 1;
      }
    }
    const double each = (Now() - start) / kCalls;
    if (each < least) least = each;
  }
  printf("%.0f\n", least);
  return 0;
}
