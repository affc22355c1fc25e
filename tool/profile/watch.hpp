// Runs a program once, and samples it and the machine meanwhile.
#pragma once

#include "judge/profile/profile.hpp"
#include "machine/watched_program.hpp"

namespace hwlimits::profiling {

struct Watched {
  Recording run;
  /// The signal that asked the program to stop; 0 for none.
  int stop_signal = 0;
  bool died_of_interrupt = false;
};

struct Host {
  CacheSizes caches;
  /// The core's, as designs.csv calls it.
  std::string design;
};

Watched watch(const Launch& launch, const Host& host);

}  // namespace hwlimits::profiling
