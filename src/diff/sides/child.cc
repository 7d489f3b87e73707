#include "diff/sides/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <exception>
#include <limits>
#include <optional>
#include <utility>

#include "base/check.h"
#include "toolkit/text.h"

namespace darter::diff {
namespace {

// Moves whole messages over a socket until a time is up. Short fields travel together, since a
// model can have thousands of outputs.
class Connection {
 public:
  Connection(int socket, double seconds) : socket_(socket), seconds_(seconds) {}

  bool Send(const Message& message) {
    std::string pending;
    const auto add_size = [&](uint64_t size) {
      pending.append(reinterpret_cast<const char*>(&size), sizeof(size));
    };
    add_size(message.size());
    for (const std::string& field : message) {
      add_size(field.size());
      if (pending.size() + field.size() <= kBatchBytes) {
        pending += field;
      } else if (!SendAll(std::exchange(pending, {})) || !SendAll(field)) {
        return false;
      }
    }
    return SendAll(pending);
  }

  std::optional<Message> Receive() {
    const std::optional<uint64_t> count = ReceiveSize();
    if (!count) return std::nullopt;
    Message message;
    while (message.size() < *count) {
      const std::optional<uint64_t> size = ReceiveSize();
      if (!size || !ReceiveAll(*size, message.emplace_back())) return std::nullopt;
    }
    return message;
  }

  double seconds_left() const {
    return seconds_ - std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr size_t kBatchBytes = 1 << 16;

  bool SendAll(std::string_view bytes) {
    while (!bytes.empty()) {
      const size_t sent = MoveSome(const_cast<char*>(bytes.data()), bytes.size(), POLLOUT);
      if (sent == 0) return false;
      bytes.remove_prefix(sent);
    }
    return true;
  }

  bool ReceiveAll(uint64_t size, std::string& bytes) {
    // A broken child may announce any size.
    constexpr uint64_t kMostReserved = 1 << 28;
    bytes.reserve(std::min(size, kMostReserved));
    while (bytes.size() < size) {
      if (unread_.empty()) unread_ = {batch_.data(), MoveSome(batch_.data(), kBatchBytes, POLLIN)};
      if (unread_.empty()) return false;
      const std::string_view part = unread_.substr(0, size - bytes.size());
      bytes += part;
      unread_.remove_prefix(part.size());
    }
    return true;
  }

  std::optional<uint64_t> ReceiveSize() {
    uint64_t size = 0;
    std::string bytes;
    if (!ReceiveAll(sizeof(size), bytes)) return std::nullopt;
    std::memcpy(&size, bytes.data(), sizeof(size));
    return size;
  }

  // Zero if the other end has gone or the time is up.
  size_t MoveSome(char* data, size_t size, short direction) {
    while (true) {
      const double left = seconds_left();
      if (left <= 0) return 0;
      pollfd ready{socket_, direction, 0};
      if (poll(&ready, 1, static_cast<int>(std::ceil(1000 * std::min(left, 60.0)))) <= 0) continue;
      const ssize_t moved = direction == POLLIN
                                ? recv(socket_, data, size, MSG_DONTWAIT)
                                : send(socket_, data, size, MSG_DONTWAIT | MSG_NOSIGNAL);
      if (moved >= 0) return moved;
      if (errno != EINTR && errno != EAGAIN) return 0;
    }
  }

  std::vector<char> batch_ = std::vector<char>(kBatchBytes);
  std::string_view unread_;  // In batch_.
  int socket_;
  double seconds_;
  Clock::time_point start_ = Clock::now();
};

[[noreturn]] void RunChild(int socket, int log, const std::function<void()>& body) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int number : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL}) std::signal(number, SIG_DFL);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  dup2(socket, kChildSocket);
  fcntl(kChildSocket, F_SETFD, 0);
  try {
    body();
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
  } catch (...) {
    std::fputs("an unknown exception", stderr);
  }
  _exit(1);
}

}  // namespace

void Serve(const std::function<Message(Message)>& answer) {
  Connection parent(kChildSocket, std::numeric_limits<double>::infinity());
  while (std::optional<Message> request = parent.Receive()) {
    if (!parent.Send(answer(*std::move(request)))) return;
  }
}

Result<std::unique_ptr<Child>> Child::Start(const std::function<void()>& body) {
  std::unique_ptr<Child> child(new Child);
  int ends[2] = {-1, -1};
  child->log_ = memfd_create("darter-side", MFD_CLOEXEC);
  if (child->log_ >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0) {
    child->socket_ = ends[0];
    child->pid_ = fork();
    if (child->pid_ == 0) RunChild(ends[1], child->log_, body);
    close(ends[1]);
  }
  if (!child->alive()) {
    return Fail(StatusCode::kIo, "cannot start a process: {}", std::strerror(errno));
  }
  return child;
}

Child::~Child() {
  if (alive()) Stop();
  close(socket_);
  close(log_);
}

int Child::Stop() {
  int status = 0;
  kill(pid_, SIGKILL);
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) continue;
  pid_ = -1;
  return status;
}

std::string Child::LastWords() const {
  constexpr off_t kMost = 400;
  std::string tail(kMost, '\0');
  const off_t start = std::max<off_t>(lseek(log_, 0, SEEK_END) - kMost, 0);
  tail.resize(std::max<ssize_t>(pread(log_, tail.data(), kMost, start), 0));
  const std::string_view text = Trimmed(tail);
  return text.empty() ? "" : "; it last printed: " + std::string(Split(text, '\n').back());
}

Result<Message> Child::Ask(const Message& request, double timeout_seconds) {
  Connection connection(socket_, timeout_seconds);
  if (connection.Send(request)) {
    if (std::optional<Message> reply = connection.Receive()) return *std::move(reply);
  }
  const bool late = connection.seconds_left() <= 0;
  const int status = Stop();
  if (late) return Invalid("it gave no answer in {} seconds{}", timeout_seconds, LastWords());
  if (WIFSIGNALED(status)) {
    return Invalid("it crashed ({}){}", strsignal(WTERMSIG(status)), LastWords());
  }
  return Invalid("it exited with status {}{}", WEXITSTATUS(status), LastWords());
}

}  // namespace darter::diff
