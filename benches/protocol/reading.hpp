// What a child that works for hours tells its parent meanwhile, as one line of JSON each:
//
//   {"reading":"cuda:0","values":{"flops":5e13}}
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "result/place.hpp"

namespace hwlimits {

/// The role in which sustain-cpu and sustain-gpu do a burn-in.
inline constexpr const char* burn_role = "burn";

struct LiveReading {
  Place place;
  std::map<std::string, double> values{};

  std::optional<double> at(const std::string& key) const {
    const auto found = values.find(key);
    return found == values.end() ? std::nullopt : std::optional(found->second);
  }

  template <class Number>
  void set_known(const char* key, const std::optional<Number>& number) {
    if (number) values[key] = static_cast<double>(*number);
  }

  /// Several threads may print at once.
  void print() const;
  /// Gives nothing for any other line, such as a driver's.
  static std::optional<LiveReading> in(const std::string& line);
};

/// A burn-in reports once a second, and a short one more often.
inline double burn_round_seconds(double seconds) { return std::clamp(seconds / 20, 0.05, 1.0); }

}  // namespace hwlimits
