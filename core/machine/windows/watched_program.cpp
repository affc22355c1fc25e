#include "machine/watched_program.hpp"

#include <cmath>
#include <cstdlib>

#include "machine/process.hpp"
#include "machine/windows/command_line.hpp"
#include "machine/windows/job_tree.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// STATUS_CONTROL_C_EXIT, with which Windows ends a program at Ctrl+C.
constexpr DWORD interrupted_status = 0xC000013A;

HANDLE standard_input() { return GetStdHandle(STD_INPUT_HANDLE); }

int bytes_waiting_in_pipe() {
  DWORD count = 0;
  PeekNamedPipe(standard_input(), nullptr, 0, nullptr, &count, nullptr);
  return static_cast<int>(count);
}

DWORD_PTR mask_of(const std::vector<int>& cpus) {
  DWORD_PTR mask = 0;
  for (const int cpu : cpus) {
    if (cpu >= 64) throw BadInput("--threads: on Windows a program can be confined only within the first 64 CPUs");
    mask |= DWORD_PTR{1} << cpu;
  }
  return mask;
}

}  // namespace

Path find_program(const std::string& name) {
  std::wstring found(32 * KiB, L'\0');
  found.resize(SearchPathW(nullptr, to_wide(name).c_str(), L".exe", found.size(), found.data(), nullptr));
  if (found.empty()) throw BadInput("cannot run \"{}\": there is no such program here or on PATH", name);
  if (std::error_code error; std::filesystem::is_directory(found, error))
    throw BadInput("cannot run {}: it is a folder", name);
  // Windows would hand it to cmd, which reads the arguments as commands.
  if (const std::string kind = lower_case(Path(found).extension().string()); kind == ".bat" || kind == ".cmd")
    throw BadInput("cannot run {}: it is a script; put cmd /c before it", name);
  return found;
}

InputMark::InputMark()
    : offset_(-1),
      is_pipe_(GetFileType(standard_input()) == FILE_TYPE_PIPE),
      waiting_bytes_(is_pipe_ ? bytes_waiting_in_pipe() : 0) {
  if (LARGE_INTEGER place{}; GetFileType(standard_input()) == FILE_TYPE_DISK &&
                             SetFilePointerEx(standard_input(), {}, &place, FILE_CURRENT))
    offset_ = place.QuadPart;
}

bool InputMark::is_used_up() const { return is_pipe_ && bytes_waiting_in_pipe() < waiting_bytes_; }

void InputMark::rewind() const {
  if (offset_ >= 0) SetFilePointerEx(standard_input(), {.QuadPart = offset_}, nullptr, FILE_BEGIN);
}

struct WatchedProgram::State {
  JobTree tree;
  Descriptor process;
  /// It is open until the program has started.
  Descriptor first_thread;
  int id = 0;

  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (first_thread) TerminateProcess(handle_of(process), 1);
  }
};

WatchedProgram::WatchedProgram(const Launch& launch) : state_(std::make_unique<State>()) {
  const Path file = find_program(launch.command.front());
  const DWORD_PTR mask = mask_of(launch.cpus);
  STARTUPINFOW start{};
  start.cb = sizeof start;
  start.dwFlags = STARTF_USESTDHANDLES;
  start.hStdInput = standard_input();
  start.hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE);
  start.hStdError = GetStdHandle(STD_ERROR_HANDLE);
  std::wstring line = to_wide(windows_command_line(launch.command));
  std::map<std::string, std::string> earlier;
  for (const auto& [name, value] : launch.variables) {
    earlier[name] = environment(name.c_str());
    set_environment(name.c_str(), value);
  }
  PROCESS_INFORMATION started{};
  const bool exists = CreateProcessW(file.c_str(), line.data(), nullptr, nullptr, TRUE, CREATE_SUSPENDED, nullptr,
                                     nullptr, &start, &started) != 0;
  const std::string cause = last_error_text();
  for (const auto& [name, value] : earlier)
    value.empty() ? unset_environment(name.c_str()) : set_environment(name.c_str(), value);
  if (!exists) throw BadInput("cannot run {}: {}", launch.command.front(), cause);
  state_->process = own_handle(started.hProcess);
  state_->first_thread = own_handle(started.hThread);
  state_->id = static_cast<int>(started.dwProcessId);
  state_->tree.add(started.hProcess);
  if (mask != 0 && !SetProcessAffinityMask(started.hProcess, mask))
    throw Error("cannot pin the program to {}: {}", counted(launch.cpus.size(), "CPU"), last_error_text());
}

WatchedProgram::~WatchedProgram() {
  if (!state_->first_thread) WaitForSingleObject(handle_of(state_->process), INFINITE);
}

int WatchedProgram::id() const { return state_->id; }
ProcessTree& WatchedProgram::tree() { return state_->tree; }

void WatchedProgram::start() { ResumeThread(handle_of(std::exchange(state_->first_thread, Descriptor()))); }

// The program shares the console, and so gets Ctrl+C itself.
bool WatchedProgram::wait(double seconds) {
  state_->tree.read_thread_times();
  return WaitForSingleObject(handle_of(state_->process),
                             static_cast<DWORD>(std::ceil(1000 * std::clamp(seconds, 0.0, 3600.0)))) ==
         WAIT_OBJECT_0;
}

Ending WatchedProgram::finish() {
  DWORD status = 0;
  GetExitCodeProcess(handle_of(state_->process), &status);
  return {.exit_status = static_cast<int>(status),
          .peak_resident_bytes = state_->tree.peak_resident_bytes(),
          .stop_signal = stop_signal(),
          .died_of_interrupt = status == interrupted_status};
}

void die_of_interrupt() { std::exit(static_cast<int>(interrupted_status)); }

double own_cpu_seconds() {
  std::array<FILETIME, 4> times{};
  auto& [created, ended, kernel, user] = times;
  GetProcessTimes(GetCurrentProcess(), &created, &ended, &kernel, &user);
  return seconds_of(kernel) + seconds_of(user);
}

}  // namespace hwlimits
