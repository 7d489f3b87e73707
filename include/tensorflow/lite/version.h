#pragma once

// The release of TensorFlow whose results Darter gives.
#define TFLITE_VERSION_STRING "2.19.1"
#define TFLITE_SCHEMA_VERSION (3)
