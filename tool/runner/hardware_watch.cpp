#include "runner/hardware_watch.hpp"

#include "machine/clock.hpp"
#include "machine/programs.hpp"
#include "runner/card_readings.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Without persistence mode, a driver takes seconds to wake each card.
constexpr double longest_driver_start = 60;

/// Of the parts that were there both times.
HostErrors::Counts growth_between(const HostErrors::Counts& before, const HostErrors::Counts& after) {
  HostErrors::Counts growth;
  for (const auto& [part, count] : after) {
    if (before.contains(part)) growth[part] = std::max<std::int64_t>(0, count - before.at(part));
  }
  return growth;
}

void add_host_growth(const HostErrors& before, const HostErrors& after, double seconds, Result& result) {
  const auto sum_of = [&](HostErrors::Counts HostErrors::*counts) {
    std::optional<std::int64_t> sum;
    for (const auto& [part, count] : growth_between(before.*counts, after.*counts)) sum = sum.value_or(0) + count;
    return sum;
  };
  const auto set = [&](FactId id, const auto& value) {
    if (value) result.set({id, host, *value});
  };
  set("during.ram.corrected_errors",
      std::max(sum_of(&HostErrors::ram_corrected), sum_of(&HostErrors::module_corrected)));
  set("during.ram.uncorrected_errors",
      std::max(sum_of(&HostErrors::ram_uncorrected), sum_of(&HostErrors::module_uncorrected)));
  set("during.cpu.throttle_events", sum_of(&HostErrors::throttle_events));
  set("during.cpu.at_heat_limit", std::min(before.is_at_heat_limit, after.is_at_heat_limit));

  std::vector<std::string> modules;
  for (const auto counts : {&HostErrors::module_corrected, &HostErrors::module_uncorrected}) {
    for (const auto& [label, count] : growth_between(before.*counts, after.*counts)) {
      if (count > 0 && !contains(modules, label)) modules.push_back(label);
    }
  }
  if (!modules.empty()) result.set({"during.ram.erring_modules", host, first_few(modules, 8)});

  std::optional<std::int64_t> longest;
  for (const auto& [part, milliseconds] :
       growth_between(before.throttled_milliseconds, after.throttled_milliseconds))
    longest = std::max(longest.value_or(0), milliseconds);
  if (longest)
    result.set({"during.cpu.throttled_share", host, std::min(1.0, static_cast<double>(*longest) / 1e3 / seconds)});
}

/// Only of RDMA ports that were up, on which a cluster's jobs depend.
void add_port_growth(const std::vector<NetworkPort>& before, Result& result) {
  for (const auto& port : network_ports()) {
    const auto earlier =
        std::find_if(before.begin(), before.end(), [&](auto& one) { return one.name() == port.name(); });
    if (earlier == before.end() || !earlier->is_rdma() || !earlier->is_up) continue;
    std::map<FactId, std::int64_t> sums;
    for (const auto& [counter, count] : growth_between(earlier->errors, port.errors))
      sums[counter.starts_with("link_") ? FactId("during.net.link_drops") : FactId("during.net.errors")] += count;
    for (const auto& [id, sum] : sums) result.set({id, port.place(), sum});
  }
}

}  // namespace

HardwareWatch::HardwareWatch(const Result& inventory, std::optional<TimeLimit> limit)
    : limit_(limit), started_(now_seconds()), host_errors_(read_host_errors()), ports_(network_ports()) {
  for (const auto& place : inventory.devices()) {
    const std::string address = inventory.fact_text("gpu.pci_address", place);
    if (!address.empty()) cards_.push_back(fmt::format("{}={}", place, address));
  }
}

void HardwareWatch::set_working_cards(const std::vector<Place>& places) {
  poll();
  working_ = places;
  if (reader_ && places.empty()) {
    // It answers the stop signal with the counters' last values.
    take(split(reader_->finish(0).output, '\n'));
    reader_.reset();
  } else if (!reader_ && !places.empty() && !cards_.empty()) {
    std::vector<std::string> command{own_executable().string(), "watch-cards"};
    append(command, cards_);
    reader_.emplace(command, std::string_view{}, Stop::gently);
    if (!reader_->wait_for_output(cards_are_read, within(limit_, longest_driver_start))) cards_.clear();
  }
}

std::vector<LiveReading> HardwareWatch::poll() {
  return reader_ ? take(reader_->take_lines(0)) : std::vector<LiveReading>{};
}

std::vector<LiveReading> HardwareWatch::take(const std::vector<std::string>& lines) {
  std::vector<LiveReading> of_working_cards;
  for (const auto& line : lines) {
    const auto reading = LiveReading::in(line);
    if (!reading || reading->place.text() == cards_are_read) continue;
    const bool is_working = contains(working_, reading->place);
    tallies_[reading->place].take(*reading, is_working);
    if (is_working) of_working_cards.push_back(*reading);
  }
  return of_working_cards;
}

void HardwareWatch::add_to(Result& result) const {
  const double seconds = now_seconds() - started_;
  result.set({"during.seconds", host, seconds});
  add_host_growth(host_errors_, read_host_errors(), seconds, result);
  add_port_growth(ports_, result);
  for (const auto& [place, tally] : tallies_) tally.add_to(result, place);
}

void HardwareWatch::Tally::take(const LiveReading& reading, bool is_working) {
  for (const auto& [key, value] : reading.values) {
    if (first.try_emplace(key, value).second) last[key] = least[key] = most[key] = value;
    growth[key] += std::max(0.0, value - last[key]);
    last[key] = value;
    least[key] = std::min(least[key], value);
    most[key] = std::max(most[key], value);
    if (!is_working) continue;
    sums[key] += value;
    ++counts[key];
  }
}

void HardwareWatch::Tally::add_to(Result& result, const Place& place) const {
  const auto set_quantity = [&](FactId id, const Numbers& numbers, const char* key) {
    if (numbers.contains(key)) result.set({id, place, numbers.at(key)});
  };
  const auto set_count = [&](FactId id, const Numbers& numbers, const char* key) {
    if (numbers.contains(key)) result.set({id, place, std::llround(numbers.at(key))});
  };
  const auto set_flag = [&](FactId id, const Numbers& numbers, const char* key) {
    if (numbers.contains(key)) result.set({id, place, numbers.at(key) > 0});
  };
  if (result.fact("gpu.rated_clock", place) == nullptr) set_quantity("gpu.rated_clock", first, "max_clock");
  set_quantity("gpu.default_power_limit", first, "default_power_limit");
  set_quantity("gpu.slowdown_temperature", first, "slowdown_temperature");
  set_quantity("gpu.power_limit", last, "power_limit");
  set_count("nvlink.links_up", least, "links_up");
  if (first.contains("links_up") && least.at("links_up") < first.at("links_up"))
    result.set({"during.nvlink.links_lost", place, first.at("links_up") - least.at("links_up")});

  set_count("during.gpu.polls", counts, "heat");
  set_count("during.gpu.heat_polls", sums, "heat");
  set_count("during.gpu.brake_polls", sums, "brake");
  set_count("during.gpu.slowdown_polls", sums, "slowdown");
  set_count("during.gpu.power_cap_polls", sums, "power_cap");
  set_count("during.gpu.clock_setting_polls", sums, "clock_setting");
  set_quantity("during.gpu.temperature", most, "temperature");
  set_quantity("during.gpu.power", most, "power");

  set_flag("during.gpu.lost", most, "lost");
  set_flag("during.gpu.needs_reset", last, "needs_reset");
  set_flag("during.gpu.fabric_failed", last, "fabric_failed");
  set_flag("during.gpu.remap_pending", last, "remap_pending");
  set_flag("during.gpu.remap_failed", last, "remap_failed");
  set_count("during.gpu.corrected_errors", growth, "corrected_errors");
  set_count("during.gpu.uncorrected_errors", growth, "uncorrected_errors");
  set_count("during.gpu.remapped_rows", growth, "remapped_rows");
  set_count("during.pcie.replays", growth, "pcie_replays");
  set_count("during.nvlink.errors", growth, "link_errors");
  set_count("during.nvlink.crc_errors", growth, "link_crc_errors");
}

}  // namespace hwlimits
