#include "runner/card_readings.hpp"

#include "machine/clock.hpp"
#include "machine/gpu_monitor.hpp"
#include "machine/process.hpp"
#include "protocol/reading.hpp"
#include "runner/card_poller.hpp"

namespace hwlimits {
namespace {

constexpr double card_poll_seconds = 0.25;
/// So that a burn-in that is killed has lost little.
constexpr double card_count_seconds = 30;

LiveReading reading_of(const Place& place, const GpuRatings& ratings) {
  LiveReading reading{place};
  reading.set_known("max_clock", ratings.max_clock_hz);
  reading.set_known("default_power_limit", ratings.default_power_limit_watts);
  reading.set_known("slowdown_temperature", ratings.slowdown_celsius);
  return reading;
}

LiveReading reading_of(const Place& place, const GpuState& state) {
  LiveReading reading{place, {{"lost", state.lost ? 1 : 0}}};
  if (state.throttle) {
    reading.values["heat"] = state.throttle->heat ? 1 : 0;
    reading.values["brake"] = state.throttle->power_brake ? 1 : 0;
    reading.values["slowdown"] = state.throttle->hardware_slowdown ? 1 : 0;
    reading.values["power_cap"] = state.throttle->power_cap ? 1 : 0;
    reading.values["clock_setting"] = state.throttle->clock_setting ? 1 : 0;
  }
  reading.set_known("clock", state.clock_hz);
  reading.set_known("temperature", state.celsius);
  reading.set_known("power", state.power_watts);
  reading.set_known("power_limit", state.power_limit_watts);
  return reading;
}

LiveReading reading_of(const Place& place, const GpuErrors& errors) {
  LiveReading reading{place, {{"lost", errors.lost ? 1 : 0}}};
  reading.set_known("corrected_errors", errors.ecc_corrected);
  reading.set_known("uncorrected_errors", errors.ecc_uncorrected);
  reading.set_known("remapped_rows", errors.remapped);
  reading.set_known("remap_pending", errors.remap_pending);
  reading.set_known("remap_failed", errors.remap_failed);
  reading.set_known("needs_reset", errors.needs_reset);
  reading.set_known("fabric_failed", errors.fabric_failed);
  reading.set_known("pcie_replays", errors.pcie_replays);
  reading.set_known("link_crc_errors", errors.link_crc_errors);
  for (const auto& count : {errors.link_replays, errors.link_recoveries, errors.link_other_errors}) {
    if (count) reading.values["link_errors"] += static_cast<double>(*count);
  }
  for (const bool is_up : errors.links_up) reading.values["links_up"] += is_up ? 1 : 0;
  return reading;
}

}  // namespace

void print_card_readings(const std::vector<std::string>& cards) {
  std::map<Place, std::unique_ptr<GpuMonitor>> monitors;
  for (const auto& card : cards) {
    const auto equals = card.find('=');
    if (auto monitor = monitor_gpu(card.substr(equals + 1)))
      monitors[Place(card.substr(0, equals))] = std::move(monitor);
  }
  const auto print_all = [&](auto read) {
    for (const auto& [place, monitor] : monitors) reading_of(place, std::invoke(read, *monitor)).print();
  };
  print_all(&GpuMonitor::ratings);
  print_all(&GpuMonitor::errors);
  LiveReading{Place(cards_are_read)}.print();
  std::vector<std::jthread> pollers;
  for (const auto& card : monitors) {
    const auto read = [&card, counted_at = now_seconds()]() mutable {
      reading_of(card.first, card.second->state()).print();
      if (now_seconds() < counted_at + card_count_seconds) return;
      reading_of(card.first, card.second->errors()).print();
      counted_at = now_seconds();
    };
    pollers.push_back(poll_card(read, monitors.size(), card_poll_seconds, card_poll_seconds));
  }
  while (stop_signal() == 0 && !monitors.empty()) sleep_for(card_poll_seconds);
  pollers.clear();
  print_all(&GpuMonitor::errors);
}

}  // namespace hwlimits
