#include "judge/spec/check.hpp"

#include <cmath>

#include "judge/facts.hpp"
#include "support/pcie_link.hpp"

namespace hwlimits {
namespace {

constexpr Link fastest_card_link{6, 16};
/// Copies that reach this share of a link's rate have filled it.
constexpr double share_of_full_link = 0.7;

/// What pinned copies reach of a link's rate, after packet headers and flow control. Sound cards give about
/// 12.5 GB/s on PCIe 3.0 x16, 26 GB/s on 4.0 and 55 GB/s on 5.0.
double copy_rate_of(const Link& link) {
  constexpr std::array shares{0.8, 0.8, 0.8, 0.83, 0.875, 0.875};
  return shares.at(link.generation - 1) * link.encoded_rate();
}

std::string spoken_name(const Link& link) {
  return fmt::format("PCIe {}.{} x{}", link.generation, link.generation == 1 ? 1 : 0, link.width);
}

class LinkAdviser {
 public:
  LinkAdviser(const Requirement& line, const Result& result, const Place& place)
      : spec_(line.term.spec),
        result_(result),
        place_(place),
        least_(line.relation == Relation::above ? std::nextafter(line.bound, HUGE_VAL) : line.bound),
        own_(link_in_facts(LinkOf::now)) {
    if (const Metric* metric = result.metric(spec_.id, place)) copied_ = metric->figure.value;
  }

  std::string advice() const {
    if (!copied_) return own_ ? "The link is " + spoken_name(*own_) + how_to_get_enough() : "";
    if (!own_) return for_unknown_link();
    // Data that outruns the reported link shows that the report is wrong, as an emulated one is.
    if (*copied_ > own_->encoded_rate()) return {};
    const double usual = copy_rate_of(*own_);
    const bool contradicts_figure = *copied_ > usual || (is_full() && usual >= least_);
    const std::string reach = format_quantity(contradicts_figure ? *copied_ : usual, unit::bandwidth);
    const std::string link = fmt::format("The link is {}, good for about {}", spoken_name(*own_), reach);
    if (!suffices(*own_)) return link + how_to_get_enough();
    if (!spec_.fills_link) return {};
    return link +
           ", which is enough. Host memory on a far NUMA node, an IOMMU or other traffic on the link can hold "
           "copies back; check those in turn.";
  }

 private:
  std::optional<Link> link_in_facts(LinkOf which) const {
    const auto link = pcie_link(result_, place_, which);
    return link && link->generation <= fastest_card_link.generation ? link : std::nullopt;
  }

  bool is_full() const { return own_ && *copied_ >= share_of_full_link * own_->encoded_rate(); }

  bool suffices(const Link& link) const {
    // A line on the link itself asks for more of one thing, and the other stays as it is.
    if (spec_.id == "pcie.width") return link.width >= least_ && link.generation >= own_->generation;
    if (spec_.id == "pcie.generation") return link.generation >= least_ && link.width >= own_->width;
    // A full link has shown what its rate gives here. Rates come in steps of about two.
    const bool is_no_faster = is_full() && link.encoded_rate() < 1.5 * own_->encoded_rate();
    return !is_no_faster && copy_rate_of(link) >= least_;
  }

  /// The oldest generation that suffices, with the fewest lanes.
  std::optional<Link> least_link(int oldest_generation, const Link& most) const {
    for (int generation = oldest_generation; generation <= most.generation; ++generation) {
      for (int width = 1; width <= most.width; width *= 2) {
        if (suffices({generation, width})) return Link{generation, width};
      }
    }
    return {};
  }

  std::string for_unknown_link() const {
    const auto needed = least_link(1, fastest_card_link);
    if (!needed || !spec_.fills_link || result_.fact_text("gpu.kind", place_) != "discrete") return {};
    return fmt::format(
        "This takes {}, and the result does not show the card's link. Check the slot, any riser, and the link "
        "speed in the BIOS.",
        spoken_name(*needed));
  }

  /// Goes on from a clause that names the link.
  std::string how_to_get_enough() const {
    const auto card = link_in_facts(LinkOf::card);
    const bool is_card_too_slow = card && !suffices(*card);
    const Link most = card && !is_card_too_slow ? *card : fastest_card_link;
    const auto needed = least_link(1, most);
    if (!needed) return fmt::format("; not even {} meets this bound.", spoken_name(most));
    std::string text = "; this takes " + spoken_name(*needed);
    const auto by_lanes_alone = least_link(own_->generation, {own_->generation, most.width});
    if (by_lanes_alone && by_lanes_alone != needed) text += " or " + spoken_name(*by_lanes_alone);

    if (is_card_too_slow)
      return fmt::format("{}. The card itself stops at {}, so use another.", text, spoken_name(*card));
    const auto slot = link_in_facts(LinkOf::slot);
    const bool is_slot_enough =
        slot && suffices({std::min(slot->generation, most.generation), std::min(slot->width, most.width)});
    const char* step = is_slot_enough ? "The slot can do that, so reseat the card, take out any riser"
                                      : "Put the card in such a slot, without a riser";
    return fmt::format("{}. {}, and set the link speed to Auto in the BIOS.", text, step);
  }

  const MetricSpec& spec_;
  const Result& result_;
  const Place& place_;
  double least_;
  std::optional<Link> own_;
  /// Empty for a line on the link itself.
  std::optional<double> copied_;
};

}  // namespace

std::string link_advice(const Requirement& line, const Result& result, const Place& place) {
  const MetricSpec& spec = line.term.spec;
  const bool is_of_link = spec.id == "pcie.generation" || spec.id == "pcie.width";
  const bool is_of_copies = spec.fills_link || spec.id == "gpu.h2d.pageable" || spec.id == "gpu.d2h.pageable";
  return is_of_link || is_of_copies ? LinkAdviser(line, result, place).advice() : "";
}

}  // namespace hwlimits
