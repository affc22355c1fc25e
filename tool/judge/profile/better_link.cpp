#include "judge/profile/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "judge/facts.hpp"

namespace hwlimits::profiling {
namespace {

std::string link_name(const Link& link) { return fmt::format("PCIe {}.0 x{}", link.generation, link.width); }

/// The share of the run that the copies take at the bus's full rate.
double copying_share(const Gauge& gauge) {
  double seconds = 0;
  for (const auto& stretch : gauge.timeline()) {
    const Uses uses = gauge.uses(stretch);
    if (const Use* bus = fullest(uses, Resource::pcie)) seconds += std::min(1.0, *bus->share) * stretch.seconds;
  }
  return seconds / gauge.total().seconds;
}

}  // namespace

std::optional<BetterLink> better_link(const Result& machine, const Recording& run, const Gauge& gauge) {
  const Uses uses = gauge.uses(gauge.total());
  const Use* bus = fullest(uses, Resource::pcie);
  if (bus == nullptr || bus->is_upper_bound) return {};
  const Place place = gauge.limits().place_of(run.cards[bus->card], run.cards.size());
  const auto now = pcie_link(machine, place, LinkOf::now);
  const auto card = pcie_link(machine, place, LinkOf::card);
  const double copying = copying_share(gauge);
  const auto time_at = [&](double speedup) { return 1 - copying * (1 - 1 / speedup); };

  if (now && card && card->encoded_rate() > now->encoded_rate()) {
    const double time = time_at(card->encoded_rate() / now->encoded_rate());
    return BetterLink{
        time, fmt::format("With {} the run would take {:.2f} of the time at best.", link_name(*card), time)};
  }
  const std::string doubled = fmt::format("the run would take {:.2f} of the time at best.", time_at(2));
  if (!now || !card) return BetterLink{time_at(2), "With a link of twice the rate " + doubled};
  return BetterLink{time_at(2),
                    fmt::format("The card already has its best link, {}, so a faster slot would not help. "
                                "With another card and twice the rate {}",
                                link_name(*now), doubled)};
}

}  // namespace hwlimits::profiling
