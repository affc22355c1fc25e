#include "machine/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "machine/clock.hpp"
#include "support/error.hpp"

namespace hwlimits {
namespace {

volatile std::sig_atomic_t received_signal = 0;

struct Pipe {
  Descriptor read;
  Descriptor write;
};

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("cannot make a pipe: {}", error_text(errno));
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

/// A file in memory, so that a child's input never blocks its parent.
Descriptor file_holding(std::string_view content) {
  Descriptor file(memfd_create("input", MFD_CLOEXEC));
  if (!file || pwrite(file.get(), content.data(), content.size(), 0) != static_cast<ssize_t>(content.size())) {
    throw Error("cannot prepare a child's input: {}", error_text(errno));
  }
  return file;
}

void drain(Descriptor& pipe, std::string& into) {
  std::array<char, 16384> chunk{};
  // Bounded, so that a child that never stops printing still meets its deadline.
  for (int round = 0; pipe && round < 256; ++round) {
    const ssize_t count = read(pipe.get(), chunk.data(), chunk.size());
    if (count == 0) pipe = Descriptor();
    if (count <= 0) return;
    if (into.size() < GiB) into.append(chunk.data(), static_cast<std::size_t>(count));
  }
}

}  // namespace

std::string Outcome::ending() const {
  if (signal != 0) return fmt::format("was killed by signal {} ({})", signal, strsignal(signal));
  return fmt::format("ended with status {}", exit_status);
}

bool Outcome::was_killed() const { return signal == SIGKILL; }

struct Child::Native {
  int id = 0;
  Descriptor output;
  Descriptor errors;
};

Child::Child(const std::vector<std::string>& command, std::string_view input, Stop stop, std::optional<int> lent)
    : stop_(stop), native_(std::make_unique<Native>()) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const auto& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  const Descriptor source = file_holding(input);
  Pipe output = make_pipe();
  Pipe errors = make_pipe();
  const pid_t parent = getpid();
  native_->id = fork();
  if (native_->id < 0) throw Error("cannot start {}: {}", command[0], error_text(errno));
  if (native_->id == 0) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, stop == Stop::gently ? SIGTERM : SIGKILL);
    if (getppid() != parent) _exit(127);
    dup2(source.get(), STDIN_FILENO);
    dup2(output.write.get(), STDOUT_FILENO);
    dup2(errors.write.get(), STDERR_FILENO);
    if (lent) fcntl(*lent, F_SETFD, 0);
    execvp(arguments[0], arguments.data());
    _exit(127);
  }
  setpgid(native_->id, native_->id);
  native_->output = std::move(output.read);
  native_->errors = std::move(errors.read);
}

Child::~Child() { reap(); }

bool Child::running() const {
  siginfo_t ended{};
  return native_->id > 0 &&
         waitid(P_PID, static_cast<id_t>(native_->id), &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
         ended.si_pid == 0;
}

bool Child::is_printing() const { return native_->output || native_->errors; }

void Child::collect_output(double wait_seconds) {
  std::array<pollfd, 2> pipes{{{native_->output.get(), POLLIN, 0}, {native_->errors.get(), POLLIN, 0}}};
  poll(pipes.data(), pipes.size(), std::min(static_cast<int>(wait_seconds * 1000), is_printing() ? 1000 : 1));
  drain(native_->output, outcome_.output);
  drain(native_->errors, outcome_.errors);
}

void Child::reap() {
  if (native_->id <= 0) return;
  if (stop_ == Stop::gently && running()) {
    kill(native_->id, SIGTERM);
    for (const double deadline = now_seconds() + 8; running() && now_seconds() < deadline;) collect_output(0.02);
  }
  kill(-native_->id, SIGKILL);
  // A child stuck in a driver or on a dead mount cannot be killed, and must not hang its parent too.
  for (const double deadline = now_seconds() + 10; running() && now_seconds() < deadline;) usleep(1000);
  int status = SIGKILL;
  rusage usage{};
  wait4(std::exchange(native_->id, 0), &status, WNOHANG, &usage);
  outcome_.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  outcome_.exit_status = WEXITSTATUS(status);
  const auto seconds_of = [](const timeval& time) {
    return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
  };
  outcome_.user_seconds = seconds_of(usage.ru_utime);
  outcome_.kernel_seconds = seconds_of(usage.ru_stime);
}

std::vector<std::string> environment_names() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) names.emplace_back(*entry, std::strcspn(*entry, "="));
  return names;
}

std::vector<std::string> program_arguments(int count, char** arguments) { return {arguments, arguments + count}; }

void guard_output() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

void ask_for_full_speed() {}

void catch_stop_signals() {
  struct sigaction action {};
  action.sa_handler = [](int number) { received_signal = number; };
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction earlier {};
    sigaction(number, nullptr, &earlier);
    // nohup asks for SIGHUP to stay ignored.
    if (number != SIGHUP || earlier.sa_handler != SIG_IGN) sigaction(number, &action, nullptr);
  }
}

int stop_signal() { return received_signal; }

bool is_closed_pipe(int descriptor) {
  pollfd state{descriptor, POLLOUT, 0};
  return poll(&state, 1, 0) > 0 && (state.revents & (POLLERR | POLLHUP)) != 0;
}

bool is_terminal(int descriptor) { return isatty(descriptor) != 0 && environment("TERM") != "dumb"; }

std::size_t terminal_width(int descriptor, std::size_t fallback) {
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : fallback;
}

}  // namespace hwlimits
