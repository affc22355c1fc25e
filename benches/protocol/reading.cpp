#include "protocol/reading.hpp"

#include <iostream>
#include <mutex>

#include "result/json.hpp"

namespace hwlimits {

void LiveReading::print() const {
  static std::mutex guard;
  const std::scoped_lock lock(guard);
  std::cout << dump({{"reading", place}, {"values", values}}) + "\n" << std::flush;
}

std::optional<LiveReading> LiveReading::in(const std::string& line) {
  Json json = Json::parse(line, nullptr, false);
  if (!json.contains("reading") || !json["reading"].is_string()) return {};
  LiveReading reading{Place(json["reading"].get<std::string>())};
  for (const auto& [key, value] : json["values"].items()) {
    if (value.is_number()) reading.values[key] = value;
  }
  return reading;
}

}  // namespace hwlimits
