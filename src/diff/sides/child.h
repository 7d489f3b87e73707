#pragma once

// A child process that answers messages, so that what it does cannot harm its parent.

#include <sys/types.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "darter/status.h"

namespace darter::diff {

// Sent as a 64-bit count of fields, then each as its 64-bit length and its bytes.
using Message = std::vector<std::string>;

// Where a child finds its end of the connection.
inline constexpr int kChildSocket = 3;

// In the child: answers until the parent leaves.
void Serve(const std::function<Message(Message)>& answer);

class Child {
 public:
  // Forks, and runs `body` in the child. What the child prints is kept for when it dies.
  static Result<std::unique_ptr<Child>> Start(const std::function<void()>& body);
  Child(const Child&) = delete;
  ~Child();

  // A failure says how the child ended, or that it took too long. It is then gone.
  Result<Message> Ask(const Message& request, double timeout_seconds);
  bool alive() const { return pid_ > 0; }

 private:
  Child() = default;
  // Returns the status that waitpid gives.
  int Stop();
  std::string LastWords() const;

  pid_t pid_ = -1;
  int socket_ = -1;
  int log_ = -1;
};

}  // namespace darter::diff
