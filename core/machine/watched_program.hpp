// A user's program, run as a shell would run it: with this process's streams, terminal and signals.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "machine/files.hpp"
#include "machine/process_tree.hpp"

namespace hwlimits {

struct Launch {
  std::vector<std::string> command;
  /// Added to the environment.
  std::map<std::string, std::string> variables{};
  /// The CPUs that it is confined to; none leaves it free.
  std::vector<int> cpus{};
};

struct Ending {
  /// As a shell gives it: 128 + n for signal n. On Windows, that of a crash is negative.
  int exit_status = 0;
  /// The most that any one of its processes held; 0 where that is too little to tell.
  double peak_resident_bytes = 0;
  /// The signal that asked it to stop, even if it then ended in good order; 0 for none.
  int stop_signal = 0;
  bool died_of_interrupt = false;
};

/// A shell leaves its loop only if its child died of Ctrl-C, and not if it ended with that status.
[[noreturn]] void die_of_interrupt();

/// By its path, or from PATH. Throws BadInput that says why it cannot run.
Path find_program(const std::string& name);

/// Lets each of several programs read standard input from the same place.
class InputMark {
 public:
  InputMark();
  /// False for a pipe, whose content only the first program gets.
  bool can_repeat() const { return !is_pipe_; }
  void rewind() const;
  /// Whether a program has evidently taken some of a pipe's content.
  bool is_used_up() const;

 private:
  std::int64_t offset_;
  bool is_pipe_;
  int waiting_bytes_;
};

/// One at a time, in the main thread. Start other threads only while it lives, so that they take no signal.
class WatchedProgram {
 public:
  /// Its process exists, but waits for start().
  explicit WatchedProgram(const Launch& launch);
  WatchedProgram(const WatchedProgram&) = delete;
  WatchedProgram& operator=(const WatchedProgram&) = delete;
  /// Waits for a program that still runs: a fault of the watcher must not cost the user's work.
  ~WatchedProgram();

  int id() const;
  /// Throws BadInput where the system refuses to run the file.
  void start();
  /// Passes signals on for at most so long. True once the program has ended, when its tree can still be read.
  bool wait(double seconds);
  /// After its end. The tree then has its exact totals.
  Ending finish();
  ProcessTree& tree();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The CPU time of this process and all its threads.
double own_cpu_seconds();

}  // namespace hwlimits
