// The list of cards that NVIDIA's tools print first.
#pragma once

#include "importers/reading.hpp"

namespace hwlimits {

/// From a card's number in the log to its place in the result.
class CudaDevices {
 public:
  /// Takes "0: NVIDIA A100 (00000000:34:00)". Returns the card's place, or nothing for other text.
  std::optional<Place> add(const std::string& text, LogContents& contents) {
    const auto index = leading_integer(text);
    const auto colon = text.find(": ");
    if (!index || *index < 0 || colon == std::string::npos) return {};
    const std::string name = text.substr(colon + 2, text.find(" (0") - (colon + 2));
    return places_[*index] = contents.add_card(gpu_at(*index, name), name);
  }

  std::optional<Place> add(const Log& log, std::size_t at, LogContents& contents) {
    return log.line(at).starts_with("Device ") ? add(log.after(at, "Device "), contents) : std::nullopt;
  }

  Place place_of(std::size_t number) const {
    const auto index = static_cast<std::int64_t>(number);
    return places_.contains(index) ? places_.at(index) : gpu_at(index);
  }

 private:
  std::map<std::int64_t, Place> places_;
};

}  // namespace hwlimits
