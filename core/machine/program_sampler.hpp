// Interrupts a program's threads on the system's clock, and notes where each was. It needs no hardware counter.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace hwlimits {

/// A thread in user mode.
struct ThreadSample {
  int process = 0;
  int thread = 0;
  int cpu = 0;
  double seconds = 0;
  std::uint64_t address = 0;
  /// The integer registers, as the instruction set numbers them.
  std::array<std::uint64_t, 32> registers{};
  /// The bytes from the stack pointer upwards.
  std::string stack{};
  /// x86's register of flags. Linux does not give Arm's.
  std::optional<std::uint64_t> flags{};
};

struct CodeMapped {
  int process = 0;
  std::uint64_t start = 0;
  std::uint64_t size = 0;
  std::uint64_t file_offset = 0;
  /// A file's path, a name such as "[vdso]", or nothing for code that was made at run time.
  std::string name{};
  /// Windows loads a file as an image, whose offsets are not those in the file.
  bool is_image = false;
};

/// A forked process has its parent's code. One that has begun another program has no parent here.
struct ProcessBegan {
  int process = 0;
  int parent = 0;
};

struct ProcessEnded {
  int process = 0;
};

using ProgramEvent = std::variant<ThreadSample, CodeMapped, ProcessBegan, ProcessEnded>;

/// Samples are about a millisecond of CPU time apart, and three on Windows. Their gaps vary, so that no loop stays
/// in step with them.
class ProgramSampler {
 public:
  /// For a process that is about to start its program, and its descendants. Throws Skip that names the obstacle.
  explicit ProgramSampler(int process);
  ProgramSampler(const ProgramSampler&) = delete;
  ProgramSampler& operator=(const ProgramSampler&) = delete;
  ~ProgramSampler();

  /// Samples are lost if take() waits much longer.
  static constexpr double seconds_between_takes = 0.05;
  /// What happened since the last call, in order.
  std::vector<ProgramEvent> take();
  /// While its clocks rest, it takes no samples and costs nothing, but still learns of new code.
  void rest(bool rests);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// False unless all of it could be read.
bool read_memory_of(int process, std::uint64_t address, std::span<char> into);
/// The path at which this process finds a file of that one, which may run in a container.
std::string file_seen_by(int process, const std::string& path);
/// Empty where the process has no such variable, or has ended.
std::string environment_of(int process, const std::string& name);

}  // namespace hwlimits
