#pragma once

#include <chrono>

namespace hwlimits {

/// Seconds on a monotonic clock, counted from the first call so that a double keeps nanoseconds.
inline double now_seconds() {
  static const auto origin = std::chrono::steady_clock::now();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - origin).count();
}

template <class Work>
double seconds_for(Work&& work) {
  const double start = now_seconds();
  work();
  return now_seconds() - start;
}

}  // namespace hwlimits
