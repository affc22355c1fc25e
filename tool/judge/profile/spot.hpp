// What the samples showed of a program's code. Which limit that means is for the judge to say.
#pragma once

#include <array>
#include <optional>
#include <string>

namespace hwlimits::profiling {

enum class Activity {
  /// Its instructions could not be decoded.
  unread,
  /// It works in registers, on the stack, or on data that it has just used.
  core,
  /// It walks through arrays.
  stream,
  /// It waits for accesses that jump about.
  scatter,
  /// It waits for an access whose addresses were not seen.
  unplaced,
  atomic,
  /// It uses a cache line that another CPU keeps writing.
  shared_line,
  spin,
  /// These have just returned from the kernel: from a wait for a lock, from giving up the CPU, or from another
  /// call.
  lock_call,
  yield_call,
  system_call
};

inline constexpr std::array activity_names{"unread",      "core", "stream",    "scatter",    "unplaced",   "atomic",
                                           "shared_line", "spin", "lock_call", "yield_call", "system_call"};

/// A loop, or the other instructions of a function that have one activity. Rates are for a second of its CPU time.
struct Spot {
  std::string function{};
  /// The name of its program or library.
  std::string file{};
  /// Such as "solver.c:41"; empty without debug information.
  std::string line{};
  Activity activity = Activity::core;
  /// What all threads touch here over the run.
  double data_bytes = 0;
  /// For a scatter, what one thread touches within some milliseconds.
  double reach_bytes = 0;
  /// For a stream, the useful bytes of its large arrays, as STREAM counts them.
  std::optional<double> read_rate{};
  double write_rate = 0;
  /// The lines that are read only to be overwritten.
  double allocation_rate = 0;
  /// It is 0 for code without floating-point arithmetic, and absent where the estimate is not sure.
  std::optional<double> flop_rate{};
  /// All its loads and stores, from whichever cache. It comes with the FLOP.
  double access_rate = 0;
  int precision_bits = 0;
  /// 0 for scalars.
  int vector_bits = 0;
};

/// An MPI rank's time in user mode.
struct Rank {
  int number = 0;
  double working_seconds = 0;
  double spinning_seconds = 0;
};

/// In bytes, as the system reports them; 0 where it does not.
struct CacheSizes {
  /// The largest that one core has to itself.
  double own = 0;
  double last = 0;
  double all_last = 0;
};

}  // namespace hwlimits::profiling
