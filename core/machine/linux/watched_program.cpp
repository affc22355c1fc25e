#include "machine/watched_program.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "machine/clock.hpp"
#include "machine/linux/group_signals.hpp"
#include "machine/linux/held_signals.hpp"
#include "machine/linux/proc_tree.hpp"
#include "support/error.hpp"
#include "support/exit_status.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// What this process was started with and goes on to change. The program must get it as it was.
class Inheritance {
 public:
  Inheritance() {
    for (std::size_t i = 0; i < changed.size(); ++i) sigaction(changed[i], nullptr, &actions_[i]);
    for (int stream = 0; stream < 3; ++stream) was_closed_[stream] = fcntl(stream, F_GETFD) < 0;
    for (char** entry = environ; *entry != nullptr; ++entry) environment_.emplace_back(*entry);
  }

  std::vector<std::string> environment_with(const std::map<std::string, std::string>& variables) const {
    auto entries = environment_;
    std::erase_if(entries,
                  [&](const std::string& entry) { return variables.contains(entry.substr(0, entry.find('='))); });
    for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
    return entries;
  }

  void restore() const {
    for (std::size_t i = 0; i < changed.size(); ++i) sigaction(changed[i], &actions_[i], nullptr);
    for (int stream = 0; stream < 3; ++stream) {
      if (was_closed_[stream]) close(stream);
    }
  }

 private:
  static constexpr std::array changed{SIGPIPE, SIGXFSZ, SIGINT, SIGTERM, SIGHUP, SIGCHLD};
  std::array<struct sigaction, changed.size()> actions_{};
  std::array<bool, 3> was_closed_{};
  std::vector<std::string> environment_;
};

const Inheritance inheritance_before_main;

std::vector<char*> exec_list(const std::vector<std::string>& words) {
  std::vector<char*> list;
  for (const auto& word : words) list.push_back(const_cast<char*>(word.c_str()));
  list.push_back(nullptr);
  return list;
}

void confine_process(pid_t process, const std::vector<int>& cpus) {
  std::vector<cpu_set_t> mask(std::ranges::max(cpus) / CPU_SETSIZE + 1);
  const std::size_t size = mask.size() * sizeof(cpu_set_t);
  for (const int cpu : cpus) CPU_SET_S(cpu, size, mask.data());
  if (sched_setaffinity(process, size, mask.data()) != 0)
    throw Error("cannot pin the program to {}: {}", counted(cpus.size(), "CPU"), error_text(errno));
}

double seconds_in_timeval(const timeval& time) {
  return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
}

ProcessUse use_in_rusage(const rusage& usage) {
  return {.user_seconds = seconds_in_timeval(usage.ru_utime),
          .system_seconds = seconds_in_timeval(usage.ru_stime),
          .minor_faults = static_cast<double>(usage.ru_minflt),
          .major_faults = static_cast<double>(usage.ru_majflt),
          .read_bytes = 512 * static_cast<double>(usage.ru_inblock),
          .written_bytes = 512 * static_cast<double>(usage.ru_oublock)};
}

int bytes_waiting_as_input() {
  int count = 0;
  ioctl(STDIN_FILENO, FIONREAD, &count);
  return count;
}

std::string why_exec_failed(int error_number) {
  if (error_number == ENOEXEC) return "it is no program for this machine; a script needs a #! line";
  if (error_number == ENOENT) return "the interpreter or the loader that it names is missing";
  return error_text(error_number);
}

}  // namespace

Path find_program(const std::string& name) {
  std::error_code error;
  const auto runs = [&](const Path& file) {
    return access(file.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(file, error);
  };
  if (name.find('/') != std::string::npos) {
    if (runs(name)) return name;
    if (!std::filesystem::exists(name, error)) throw BadInput("cannot run {}: there is no such file", name);
    if (std::filesystem::is_directory(name, error)) throw BadInput("cannot run {}: it is a folder", name);
    throw BadInput("cannot run {}: it is not executable; see chmod +x", name);
  }
  const std::string folders = getenv("PATH") != nullptr ? environment("PATH") : "/bin:/usr/bin";
  for (std::size_t start = 0; start <= folders.size();) {
    const std::size_t end = std::min(folders.find(':', start), folders.size());
    // An empty entry stands for the working folder.
    if (Path file = Path(folders.substr(start, end - start)) / name; runs(file)) return file;
    start = end + 1;
  }
  const std::string hint = runs(name) ? fmt::format("; did you mean ./{}?", name) : "";
  throw BadInput("cannot run \"{}\": there is no such program on PATH{}", name, hint);
}

InputMark::InputMark() : offset_(lseek(STDIN_FILENO, 0, SEEK_CUR)), waiting_bytes_(bytes_waiting_as_input()) {
  struct stat about {};
  is_pipe_ = fstat(STDIN_FILENO, &about) == 0 && S_ISFIFO(about.st_mode);
}

bool InputMark::is_used_up() const { return is_pipe_ && bytes_waiting_as_input() < waiting_bytes_; }

void InputMark::rewind() const {
  if (offset_ >= 0) lseek(STDIN_FILENO, offset_, SEEK_SET);
}

struct WatchedProgram::State {
  HeldSignals signals;
  GroupSignals group;
  ProcTree tree;
  std::string name;
  pid_t id = 0;
  /// The child waits for a byte on it, and answers with an error number if it cannot become the program.
  Descriptor gate;
  int stop_signal = 0;

  void pass_on(const siginfo_t& signal) {
    if (signal.si_signo == SIGCHLD) return;
    const bool has_it = group.reached_the_group(signal.si_signo) && getpgid(id) == getpgrp();
    if (signal.si_pid == id) return;
    if (!has_it) kill(id, signal.si_signo);
    if (contains(stopping_signals, signal.si_signo)) stop_signal = signal.si_signo;
  }

  /// Reaps the orphans that have ended, and leaves the program itself to finish().
  bool has_ended() {
    for (;;) {
      siginfo_t ended{};
      if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid == id) return true;
      if (ended.si_pid == 0) return false;
      rusage usage{};
      wait4(ended.si_pid, nullptr, 0, &usage);
      tree.add_ended(ended.si_pid, use_in_rusage(usage));
    }
  }
};

WatchedProgram::WatchedProgram(const Launch& launch) {
  const Path file = find_program(launch.command.front());
  const auto variables = inheritance_before_main.environment_with(launch.variables);
  const auto argument_list = exec_list(launch.command);
  const auto variable_list = exec_list(variables);
  state_ = std::make_unique<State>();
  state_->name = launch.command.front();
  // So that a process whose parent has ended stays in the tree.
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw Error("cannot make a socket pair: {}", error_text(errno));
  state_->gate = Descriptor(ends[0]);
  const Descriptor gate(ends[1]);
  state_->id = fork();
  if (state_->id < 0) throw Error("cannot start {}: {}", state_->name, error_text(errno));
  if (state_->id == 0) {
    close(ends[0]);
    // SIGKILL cannot be passed on in any other way.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (char go = 0; read(gate.get(), &go, 1) != 1) _exit(127);
    inheritance_before_main.restore();
    state_->signals.release();
    // Not execvp, which hands a file that it cannot run to a shell.
    execve(file.c_str(), argument_list.data(), variable_list.data());
    const int cause = errno;
    send(gate.get(), &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(127);
  }
  if (!launch.cpus.empty()) confine_process(state_->id, launch.cpus);
}

WatchedProgram::~WatchedProgram() {
  state_->gate = Descriptor();
  if (state_->id > 0) {
    while (!wait(1)) continue;
    finish();
  }
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

int WatchedProgram::id() const { return state_->id; }
ProcessTree& WatchedProgram::tree() { return state_->tree; }

void WatchedProgram::start() {
  send(state_->gate.get(), "", 1, MSG_NOSIGNAL);
  int cause = 0;
  if (read(state_->gate.get(), &cause, sizeof cause) == sizeof cause)
    throw BadInput("cannot run {}: {}", state_->name, why_exec_failed(cause));
}

bool WatchedProgram::wait(double seconds) {
  const double deadline = now_seconds() + seconds;
  while (!state_->has_ended()) {
    if (now_seconds() >= deadline) return false;
    if (const auto signal = state_->signals.take(deadline - now_seconds())) state_->pass_on(*signal);
  }
  // Ctrl-C may have ended the program before it was seen here.
  while (const auto signal = state_->signals.take(0)) state_->pass_on(*signal);
  return true;
}

Ending WatchedProgram::finish() {
  int status = 0;
  rusage usage{};
  const pid_t id = std::exchange(state_->id, 0);
  wait4(id, &status, 0, &usage);
  state_->tree.add_ended(id, use_in_rusage(usage));
  // Before it became the program, the child held this process's memory. getrusage() would give that of this
  // process's own parent, where it was more.
  const auto own_kib = leading_integer(keyed_value(read_setting("/proc/self/status"), "VmHWM")).value_or(0);
  const auto peak_kib = usage.ru_maxrss > own_kib ? usage.ru_maxrss : 0;
  return {.exit_status = WIFSIGNALED(status) ? exit_status::signal_base + WTERMSIG(status) : WEXITSTATUS(status),
          .peak_resident_bytes = 1024 * static_cast<double>(peak_kib),
          .stop_signal = state_->stop_signal,
          .died_of_interrupt = WIFSIGNALED(status) && WTERMSIG(status) == SIGINT};
}

void die_of_interrupt() {
  std::signal(SIGINT, SIG_DFL);
  std::raise(SIGINT);
  std::_Exit(exit_status::signal_base + SIGINT);
}

double own_cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace hwlimits
