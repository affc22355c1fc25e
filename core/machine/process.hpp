#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "machine/files.hpp"

namespace hwlimits {

struct Outcome {
  /// Meaningful when `signal` is 0.
  int exit_status = 0;
  int signal = 0;
  bool timed_out = false;
  /// User-mode CPU time of the child and of those that it waited for, where the system counted it.
  std::optional<double> user_seconds;
  /// Their part of kernel_seconds().
  double kernel_seconds = 0;
  std::string output;
  std::string errors;

  bool succeeded() const { return signal == 0 && exit_status == 0 && !timed_out; }
  /// Outright, as by a person or for a lack of memory.
  bool was_killed() const;
  /// Such as "ended with status 4".
  std::string ending() const;
  /// That, with the last line of its standard error.
  std::string describe() const;
};

/// A launcher needs SIGTERM and a moment to take its remote tasks along; SIGKILL would orphan them.
enum class Stop { at_once, gently };

/// A child in a process group or job object of its own. It dies with this object, and with this process however
/// that ends.
class Child {
 public:
  /// `lent` is a descriptor that stays open in the child.
  explicit Child(const std::vector<std::string>& command, std::string_view input = {}, Stop stop = Stop::at_once,
                 std::optional<int> lent = {});
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// False when the child ended, or the time ran out, before printing `text`.
  bool wait_for_output(const std::string& text, double timeout_seconds);
  bool running() const;
  /// The whole lines printed since the last call, after a wait of at most `wait_seconds` for more.
  std::vector<std::string> take_lines(double wait_seconds);
  /// Waits for the end, calling `tick` about five times a second. A timeout or a stop signal kills the child.
  Outcome finish(double timeout_seconds, const std::function<void()>& tick = {});

 private:
  struct Native;

  /// Whether either of its outputs is still open.
  bool is_printing() const;
  void collect_output(double wait_seconds = 0.2);
  void reap();

  Stop stop_;
  std::unique_ptr<Native> native_;
  Outcome outcome_;
};

/// What main() was given, in UTF-8 on Windows.
std::vector<std::string> program_arguments(int count, char** arguments);
/// The names of the environment's variables.
std::vector<std::string> environment_names();
void sleep_for(double seconds);

/// Makes a closed pipe or a file size limit an error to report, not a death. Also fills any closed standard stream,
/// whose number the next file opened would otherwise take, and with it what is printed. On Windows it makes the
/// streams carry UTF-8 with LF, to a console too.
void guard_output();
/// Windows slows a process whose window is not in front, unless it asks for this.
void ask_for_full_speed();
/// From here on SIGINT, SIGTERM and SIGHUP only set stop_signal(). On Windows, Ctrl+C counts as the first, and a
/// closed window as the last.
void catch_stop_signals();
/// 0 until one arrives.
int stop_signal();

/// Whether nobody reads it any more, as when `head` has seen enough.
bool is_closed_pipe(int descriptor);
bool is_terminal(int descriptor);
/// `fallback` where the descriptor is no terminal.
std::size_t terminal_width(int descriptor, std::size_t fallback);

}  // namespace hwlimits
