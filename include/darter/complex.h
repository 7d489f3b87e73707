#pragma once

// Apart from dtype.h because <complex> is slow to compile and pulls in iostreams.
#include <complex>

#include "darter/dtype.h"

namespace darter {

DARTER_DTYPE_FOR(std::complex<float>, kComplex64);
DARTER_DTYPE_FOR(std::complex<double>, kComplex128);

}  // namespace darter
