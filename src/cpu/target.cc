#include "cpu/target.h"

#include <algorithm>

#include "base/check.h"

namespace darter::cpu {

Status Target::Reserve(int tasks, size_t bytes) {
  pool.Reserve(tasks);
  scratch.resize(std::max<size_t>(scratch.size(), tasks));
  for (int i = 0; i < tasks; ++i) RETURN_IF_ERROR(scratch[i].Reserve(bytes));
  return {};
}

}  // namespace darter::cpu
