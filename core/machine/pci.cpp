// From the devices between a card and the CPU to the link that limits it.
#include "machine/pci.hpp"

#include <algorithm>

namespace hwlimits {
namespace {

Link common(Link a, Link b) { return {std::min(a.generation, b.generation), std::min(a.width, b.width)}; }

/// Radeon and Arc cards carry their own switch, and the GPU behind it reports that internal link.
bool is_on_card(const PciDevice& bridge, int card_vendor) {
  const int family = bridge.model / 16;
  const bool is_arc_switch = bridge.vendor == pci_intel && (family == 0x4FA || family == 0x491 || family == 0xE2F);
  return bridge.vendor == card_vendor && (bridge.vendor == pci_amd || is_arc_switch);
}

/// USB4 has a tunnel's ports claim 2.5 GT/s, whatever it carries. No real port so old has a faster card below it.
bool is_tunnel(Link port_best, Link card_now) {
  return port_best.generation == 1 && port_best.width <= 4 && card_now.generation > 1;
}

/// A CPU's own graphics and neural unit have fixed places on the bus.
bool is_part_of_the_board(const std::string& address) {
  const auto path = pci_path(address);
  const int vendor = path.empty() ? 0 : path.front().vendor;
  if (vendor == pci_intel) return address == "0000:00:02.0" || address == "0000:00:0b.0";
  if (vendor != pci_amd) return false;
  // These are the Rage XL and the ES1000, which drove servers' consoles.
  const bool is_console = path.front().model == 0x4752 || path.front().model == 0x515E;
  return is_console || address == "0000:00:01.0" || (path.size() > 1 && path[1].address == "0000:00:08.1");
}

}  // namespace

std::vector<std::string> compute_cards() {
  auto cards = graphics_cards().value_or(std::vector<std::string>{});
  std::erase_if(cards, is_part_of_the_board);
  return cards;
}

bool makes_gpus(int vendor) { return vendor == pci_nvidia || vendor == pci_amd || vendor == pci_intel; }

std::optional<LinkState> link_along(const std::vector<PciDevice>& path) {
  if (path.empty()) return {};
  auto edge = path.begin();
  while (edge + 1 != path.end() && is_on_card(edge[1], path.front().vendor)) ++edge;
  if (!edge->current || !edge->best) return {};
  const Link current = *edge->current;

  LinkState state{.slowest = current, .card = *edge->best, .slowest_at = edge->address};
  state.may_be_stale = edge->may_be_stale;
  for (auto port = edge + 1; port != path.end(); ++port) {
    if (!port->current || !port->best) continue;
    // Both ends of a real link agree. An emulated port above a passed-through card does not, and says nothing.
    if (port == edge + 1 && port->current->width != current.width) break;
    if (is_tunnel(*port->best, current)) {
      state.tunnelled = true;
      break;
    }
    state.slot = common(state.slot.value_or(*port->best), *port->best);
    if (port->current->encoded_rate() < state.slowest.encoded_rate() || *port->current == state.slowest) {
      state.slowest = *port->current;
      state.slowest_at = port->address;
    }
  }
  return state;
}

std::optional<LinkState> read_link(const std::string& address) { return link_along(pci_path(address)); }

std::string root_port_of(const std::string& address) {
  const auto path = pci_path(address);
  std::string root_port;
  for (std::size_t i = 1; i < path.size() && path[i].best; ++i) root_port = path[i].address;
  return root_port;
}

}  // namespace hwlimits
