// The firmware's table has speeds and empty slots. But a slot is not a channel, and only some makers' names tell
// which it is on.
#include "machine/memory_modules.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "machine/limits.hpp"
#include "support/pattern.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// No memory controller drives more. A "channel" with more is a socket, as in Dell's DIMM_A1 to DIMM_A12.
constexpr std::size_t most_slots_a_channel = 3;

/// The first group of the pattern, in the slot's own name or else in its bank's.
std::string named_in(const MemorySlot& slot, const Pattern& pattern) {
  for (const std::string& name : {slot.locator, slot.bank}) {
    if (const auto found = pattern.search(name); !found.empty()) return found[1];
  }
  return {};
}

/// Since Tiger Lake, Intel's PCs have two controllers with 64 bits each. Their firmware may list a controller's
/// halves, quarters or slots as channels.
ChannelSizes channels_by_controller(const std::vector<MemorySlot>& slots) {
  static const Pattern controller(R"((?:^|\()(Controller[01])(?!\d))");
  ChannelSizes sizes;
  for (const auto& slot : slots) sizes[named_in(slot, controller)] += slot.size;
  return sizes.size() == 2 && !sizes.contains("") ? sizes : ChannelSizes{};
}

/// "P1-DIMMA" from "P1-DIMMA2", and "CPU0_DIMM_B" from "CPU0_DIMM_B1".
std::string channel_by_letter(const MemorySlot& slot) {
  static const Pattern letter(R"(^((?:.*(?:[^A-Za-z]|DIMM))?[A-Za-z])\d$)");
  return named_in({.locator = slot.locator, .bank = {}}, letter);
}

/// "P0 CHANNEL A" from that bank, and "ChannelB" from "ChannelB0" or "ChannelBDimm1".
std::string channel_by_word(const MemorySlot& slot) {
  static const Pattern word(R"((?i)^(.*?channel[ _-]*(?:\d+|[a-z])))");
  return named_in(slot, word);
}

/// Empty unless every slot's name fits.
ChannelSizes channels_named_by(const std::vector<MemorySlot>& slots, std::string (*channel_of)(const MemorySlot&)) {
  ChannelSizes sizes;
  std::map<std::string, std::set<std::string>> slot_names;
  for (const auto& slot : slots) {
    const std::string channel = channel_of(slot);
    auto& names = slot_names[channel];
    // A name that occurs twice leaves out the socket or the controller.
    const bool is_new = names.insert(slot.locator).second;
    if (channel.empty() || !is_new || names.size() > most_slots_a_channel) return {};
    sizes[channel] += slot.size;
  }
  return sizes.size() > 1 ? sizes : ChannelSizes{};
}

/// "P1" from "P1-DIMMA", "CPU0" from "CPU0_DIMM_B" and "DIMM_P0" from "DIMM_P0_A".
std::string socket_of_channel(const std::string& channel) {
  static const Pattern socket(R"((?i)(?:cpu|proc|socket|node|(?<![a-z])p)[ _]*\d+)");
  const auto found = socket.search(channel);
  return found.empty() ? "" : found[0];
}

/// The slots of a socket without a CPU are listed too.
ChannelSizes without_empty_sockets(ChannelSizes sizes, std::size_t sockets) {
  ChannelSizes of_socket;
  for (const auto& [channel, size] : sizes) of_socket[socket_of_channel(channel)] += size;
  if (sockets == 0 || of_socket.size() <= sockets) return sizes;
  std::erase_if(sizes, [&](const auto& channel) { return of_socket.at(socket_of_channel(channel.first)) == 0; });
  return sizes;
}

std::size_t filled_channels(const ChannelSizes& sizes) {
  return static_cast<std::size_t>(
      std::count_if(sizes.begin(), sizes.end(), [](auto& one) { return one.second > 0; }));
}

/// A driver whose modules add up to much less than the RAM has not listed them all.
ChannelSizes complete_controller_channels(const std::vector<MemorySlot>& slots) {
  ChannelSizes sizes = controller_channels();
  double listed = 0;
  double in_firmware = 0;
  for (const auto& channel : sizes) listed += static_cast<double>(channel.second);
  for (const auto& slot : slots) in_firmware += static_cast<double>(slot.size);
  const double installed = in_firmware > 0 ? in_firmware : static_cast<double>(usable_memory());
  // One module of 48 is 2.1%.
  return listed >= 0.98 * installed ? sizes : ChannelSizes{};
}

void add_channel_facts(const ChannelSizes& sizes, bool lists_empty_ones, std::vector<Fact>& facts) {
  std::set<std::int64_t> amounts;
  for (const auto& [channel, size] : sizes) amounts.insert(size);
  amounts.erase(0);
  if (amounts.empty()) return;
  const std::int64_t most = *amounts.rbegin();
  std::vector<std::string> empty;
  std::vector<std::string> smaller;
  for (const auto& [channel, size] : sizes) {
    if (size < most) (size == 0 ? empty : smaller).push_back(channel);
  }
  facts.push_back({"ram.channels", host, filled_channels(sizes)});
  if (lists_empty_ones) facts.push_back({"ram.channels_present", host, sizes.size()});
  if (!empty.empty()) facts.push_back({"ram.empty_channels", host, join(empty, ", ")});
  facts.push_back({"ram.least_in_channel", host, *amounts.begin()});
  facts.push_back({"ram.most_in_channel", host, most});
  if (!smaller.empty()) facts.push_back({"ram.uneven_channels", host, join(smaller, ", ")});
}

/// The slowest module sets the pace of all.
void add_speed_fact(const std::vector<MemorySlot>& slots, FactId id, std::int64_t MemorySlot::*speed,
                    std::vector<Fact>& facts) {
  std::set<std::int64_t> speeds;
  for (const auto& slot : slots) {
    if (slot.*speed > 0) speeds.insert(slot.*speed);
  }
  if (!speeds.empty()) facts.push_back({id, host, 1e6 * static_cast<double>(*speeds.begin())});
}

}  // namespace

std::vector<Fact> memory_module_facts(const std::vector<MemorySlot>& slots, bool is_virtual, std::size_t sockets) {
  std::vector<Fact> facts;
  add_speed_fact(slots, "ram.speed", &MemorySlot::configured_speed, facts);
  add_speed_fact(slots, "ram.rated_speed", &MemorySlot::rated_speed, facts);
  const auto is_odd = [](const MemorySlot& slot) { return slot.is_filled() && !slot.is_plain_module; };
  // A hypervisor makes its table up.
  if (is_virtual || std::any_of(slots.begin(), slots.end(), is_odd)) return facts;

  if (const auto modules = std::count_if(slots.begin(), slots.end(), std::mem_fn(&MemorySlot::is_filled));
      modules > 0) {
    facts.push_back({"ram.modules", host, modules});
    facts.push_back({"ram.slots", host, slots.size()});
  }
  ChannelSizes named = channels_by_controller(slots);
  if (named.empty()) named = channels_named_by(slots, channel_by_letter);
  if (named.empty()) named = channels_named_by(slots, channel_by_word);
  named = without_empty_sockets(named, sockets);
  const ChannelSizes driven = complete_controller_channels(slots);
  // The driver asks the memory controller itself, so where the two disagree it is right.
  const bool trusts_names = driven.empty() || filled_channels(named) == driven.size();
  add_channel_facts(trusts_names ? named : driven, trusts_names, facts);
  return facts;
}

}  // namespace hwlimits
