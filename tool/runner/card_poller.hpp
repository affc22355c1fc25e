#pragma once

#include <algorithm>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "machine/clock.hpp"
#include "machine/limits.hpp"

namespace hwlimits {

/// Calls `read` for one of so many `cards` until the thread is asked to stop. A driver may take a second to answer,
/// or hang, so each card has a thread of its own. Within the bounds on the pause, all cards together get a quarter
/// of a percent of a CPU.
inline std::jthread poll_card(std::function<void()> read, std::size_t cards, double least_pause,
                              double most_pause) {
  return std::jthread([=, read = std::move(read)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any woken;
    while (!stop.stop_requested()) {
      const double before = thread_cpu_seconds().value_or(0);
      read();
      const double cost = thread_cpu_seconds().value_or(0) - before;
      const double pause = std::clamp(400 * cost * static_cast<double>(cards), least_pause, most_pause);
      woken.wait_for(lock, stop, std::chrono::duration<double>(pause), [] { return false; });
    }
  });
}

}  // namespace hwlimits
