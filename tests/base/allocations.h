#pragma once

// The tests replace operator new, to count memory and to take it away.

#include <cstdint>

namespace darter::test {

// What new has given to all threads, less what has been deleted.
int64_t LiveBytes();

// While it lives, this thread's allocation number `failing`, from 1, fails. So do those after it
// if the shortage is `lasting`.
class Shortage {
 public:
  explicit Shortage(int failing, bool lasting = false);
  Shortage(const Shortage&) = delete;
  ~Shortage();

  bool struck() const { return left_ <= 0; }
  // Counts an allocation.
  bool Strikes();

 private:
  int left_;
  bool lasting_;
};

}  // namespace darter::test
