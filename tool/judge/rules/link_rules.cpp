// A card's PCIe link against what it and its slot can do.
#include <algorithm>

#include "analysis/peers.hpp"
#include "judge/cards.hpp"
#include "judge/rules/examination.hpp"
#include "support/pcie_link.hpp"

namespace hwlimits {
namespace {

/// Packet headers take the rest. Half the lanes, or the generation before, give under `least`; docs/health.md names
/// the published figures.
constexpr Band pinned_copies{0.73, 0.88, 0.55};
/// A hidden hop may have half the lanes, or be of the generation before. Sound cloud machines get down to 39% of
/// the link that they show (Spare Cores' records of A100s), while a fall to 30% of any sound rate gives at most
/// 27%.
constexpr double least_of_hidden_link = 1.0 / 3;
/// A card that keeps less than this share of its rate has had to divide a link. Two that divide one keep half.
constexpr double least_kept_share = 0.75;

std::string link_text(Link link) { return fmt::format("PCIe Gen{} x{}", link.generation, link.width); }

/// Small desktop cards, such as an RTX 4060, report 16 lanes and are wired for 8.
bool may_be_wired_narrow(const Part& card, Link now) {
  return now.width == 8 && has_trait(card.name, Trait::desktop) && !has_trait(card.name, Trait::sixteen_lanes);
}

/// Where the slot is hidden, a card is due what most like cards of a guest have, since a host is wired alike for
/// all. Nothing else is sure, but that no machine with a card runs at the first generation.
Link sure_link(const Examination& exam, const Part& card) {
  std::vector<Place> like;
  for (const Part* other : exam.cards_like(card)) like.push_back(other->place);
  const auto usual = [&](FactId id, int otherwise) {
    const Fact* fact =
        exam.is_virtual && like.size() >= min_peers ? usual_card_fact(exam.result, id, like) : nullptr;
    return fact != nullptr ? static_cast<int>(std::clamp(fact->value.number().value_or(0), 0.0, 32.0)) : otherwise;
  };
  return {std::max(2, usual("pcie.generation", 2)), usual("pcie.width", 1)};
}

void judge_training(Examination& exam, const Part& card, Link now, Link best, std::optional<Link> slot) {
  const Metric* pinned = card.metric("gpu.h2d.pinned");
  const std::string cost = pinned != nullptr ? ", which holds copies to " + quantity_of(*pinned) : "";
  Fields evidence{{"width", now.width},
                  {"generation", now.generation},
                  {"card_width", best.width},
                  {"card_generation", best.generation}};
  if (card.has("pcie.slowest_hop")) evidence["slowest_hop"] = card.text("pcie.slowest_hop");
  const auto verdict_on = [](int found, int possible, int cards_best) {
    return if_so(found < cards_best, found < possible ? Verdict::fail : Verdict::warn);
  };
  const auto in_slot = [&](int Link::*part) { return slot ? std::to_string(*slot.*part) : "is hidden"; };

  const Link room = slot.value_or(sure_link(exam, card));
  if (card.rating("pcie.card_width")) {
    const int of_both = std::min(best.width, room.width);
    const int lanes = may_be_wired_narrow(card, now) ? std::min(of_both, now.width) : of_both;
    const std::string advice = exam.on_site_remedy(
        now.width < of_both || !slot
            ? "Reseat the card, take out any riser, and see whether another device shares the lanes, unless the "
              "card or its slot is wired so."
            : fmt::format("Its slot has no more. Move it to a wider one, wired for x{}, if copies matter.",
                          best.width));
    exam.check(card, "pcie.width", verdict_on(now.width, lanes, best.width),
               {fmt::format("the card has {}, and its slot {}", best.width, in_slot(&Link::width)),
                slot ? lanes : best.width})
        .explain(fmt::format("The card gets {} of its {} PCIe lanes{}", now.width, best.width, cost),
                 lanes < of_both ? "That is right if its datasheet says x8. " + advice : advice)
        .losing(1 - static_cast<double>(now.width) / best.width)
        .stored_as("pcie.link.narrow", evidence);
  }
  const int generation = std::min(best.generation, room.generation);
  exam.check(card, "pcie.generation", verdict_on(now.generation, generation, best.generation),
             {fmt::format("the card supports {}, and its slot {}", best.generation, in_slot(&Link::generation)),
              slot ? generation : best.generation})
      .explain(
          fmt::format("The card supports PCIe Gen{} but runs at Gen{} under load{}", best.generation,
                      now.generation, cost),
          exam.on_site_remedy(
              slot && now.generation >= generation
                  ? fmt::format("Its slot can go no faster. Use a Gen{} slot, if copies matter.", best.generation)
                  : "Set the link speed to Auto in the BIOS, reseat the card and take out any riser."))
      .losing(1 - now.encoded_rate() / Link{best.generation, now.width}.encoded_rate())
      .stored_as("pcie.link.slow", evidence);
}

/// `due` is the link that the card and its slot should have. Where the slot is hidden, it is the link as it runs.
void judge_copies(Examination& exam, const Part& card, const Metric& copies, std::optional<Link> now, Link due,
                  bool is_slot_hidden) {
  const bool is_upload = copies.id == "gpu.h2d.pinned";
  const char* label = is_upload ? "Copies to the card" : "Copies from the card";
  const std::string advice = "Look for slow or distant host memory, an IOMMU, or other traffic on the link. " +
                             exam.on_site_remedy("Then reseat the card.");
  const auto hold_to_floor = [&](const char* reason) {
    exam.hold_to_floor(copies, label, floors::gpu_copies, reason, advice);
  };
  if (!now || card.holds("pcie.tunnel")) return hold_to_floor("no PCIe link is known that fits this rate");
  if (card.is_slice()) return hold_to_floor("a slice shares the link with others");
  const double rate = due.encoded_rate();
  if (copies.figure.value < pinned_copies.least * rate && copies.conditions.contains("far_buffers"))
    return hold_to_floor("the run was kept away from the card's NUMA node");

  Bounds bounds{fmt::format("{} carries {}, of which {}", link_text(due), rate_text(rate), pinned_copies.text()),
                pinned_copies.least * rate, most_of_limit * rate};
  if (is_slot_hidden) bounds.floor = least_of_hidden_link * rate;
  Assessment& check = exam.hold(copies, label, bounds, Allowance::other_programs);
  std::string cause = advice;
  if (check.verdict == Verdict::warn)
    cause = "A hop that the system hides is probably slower, as the machine was built.";
  if (now->encoded_rate() < rate) cause = fmt::format("The link runs at only {}.", link_text(*now));
  check.explain(fmt::format("{} reach {} of {}; {}", label, format_percent(copies.figure.value / rate),
                            link_text(due), pinned_copies.text()),
                cause);
  // A link that runs slow or narrow has findings of its own.
  if (is_upload && copies.figure.value < pinned_copies.least * now->encoded_rate())
    check.stored_as("pcie.link.underused");
}

void judge_pcie(Examination& exam, const Part& card) {
  std::vector copies{card.metric("gpu.h2d.pinned"), card.metric("gpu.d2h.pinned")};
  std::erase(copies, nullptr);
  auto now = pcie_link(exam.result, card.place, LinkOf::now);
  auto best = pcie_link(exam.result, card.place, LinkOf::card);
  // A hypervisor makes up the ports above a card.
  const auto slot = exam.is_virtual ? std::nullopt : pcie_link(exam.result, card.place, LinkOf::slot);
  // A driver may give the card's generation and hide its width.
  const double generation = card.number("pcie.card_generation").value_or(0);
  if (now && !card.rating("pcie.card_width") && generation >= 1 && generation <= pcie_transfer_rates.size())
    best = Link{static_cast<int>(generation), now->width};
  // Data that outruns the reported link shows that the report is wrong, as an emulated one is.
  for (const Metric* way : copies) {
    if (now && outruns(way->figure.value, now->encoded_rate())) now.reset();
  }
  Link due = now.value_or(Link{});
  if (now && best) {
    judge_training(exam, card, *now, *best, slot);
    if (slot) due = {std::min(best->generation, slot->generation), std::min(best->width, slot->width)};
    if (may_be_wired_narrow(card, *now)) due.width = now->width;
    if (due.encoded_rate() < now->encoded_rate()) due = *now;
  }
  for (const Metric* way : copies) judge_copies(exam, card, *way, now, due, !slot);
}

double rate_alone(const Metric& contended) {
  return number_in(contended.conditions, "alone").value_or(contended.figure.value);
}

double kept_share(const Metric* contended) { return contended->figure.value / rate_alone(*contended); }

/// Finds the cards whose copies slow down while all cards copy.
void judge_shared_links(Examination& exam) {
  // The key is empty for cards that have their root port to themselves, or whose system does not show it.
  std::map<std::string, std::vector<const Metric*>> by_root_port;
  for (const auto& card : exam.cards) {
    const std::string port = card.text("pcie.root_port");
    const auto has_port = [&](const Part& other) { return other.text("pcie.root_port") == port; };
    const bool is_shared = std::ranges::count_if(exam.cards, has_port) > 1;
    for (const Metric* way : {card.metric("gpu.h2d.contended"), card.metric("gpu.d2h.contended")}) {
      if (way != nullptr && kept_share(way) < least_kept_share) by_root_port[is_shared ? port : ""].push_back(way);
    }
  }
  for (const auto& [port, slowed] : by_root_port) {
    std::vector<Place> cards;
    for (const Metric* way : slowed) {
      if (!contains(cards, way->on)) cards.push_back(way->on);
    }
    const Metric* worst = std::ranges::min(slowed, {}, kept_share);
    Fields evidence{{"kept_share", kept_share(worst)}};
    if (!port.empty()) evidence["root_port"] = port;
    exam.note(cards.front(), "pcie.link.shared",
              fmt::format("While all cards copy at once, {} fall{} to as little as {}, from {} alone. {}.",
                          join(texts_of(cards), ", "), cards.size() == 1 ? "s" : "", quantity_of(*worst),
                          rate_text(rate_alone(*worst)),
                          port.empty()
                              ? "The limit is the host's memory, or a switch or port that the system does not show"
                              : "They share the CPU's PCIe port " + port),
              evidence);
  }
}

}  // namespace

void judge_card_links(Examination& exam) {
  for (const auto& card : exam.cards) judge_pcie(exam, card);
  judge_shared_links(exam);
}

}  // namespace hwlimits
