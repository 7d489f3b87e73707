#pragma once

#include "darter/model.h"

struct TfLiteModel {
  darter::Model model;
};
