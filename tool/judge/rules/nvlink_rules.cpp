// A card's NVLinks against those that should be up, and its copies to its peers against those links.
#include <algorithm>

#include "judge/cards.hpp"
#include "judge/rules/examination.hpp"

namespace hwlimits {
namespace {

/// Cards that have no switch between them split their NVLinks among three peers.
constexpr double least_of_nvlinks = 0.6 / 3;

void judge_links_up(Examination& exam, const Part& card) {
  const auto up = card.number("nvlink.links_up");
  if (!up) return;
  const auto like = exam.cards_like(card);
  double most_up = 0;
  for (const Part* other : like) most_up = std::max(most_up, other->number("nvlink.links_up").value_or(0));
  const auto all_links = gpu_part(card.name).nvlinks;
  const double lost = card.number("during.nvlink.links_lost").value_or(0);
  // A board has four or eight cards. A guest with fewer than eight gets only some of the links, but four get more
  // than none (Fabric Manager User Guide, chapter 6).
  const bool has_whole_board =
      exam.is_virtual ? like.size() >= 8 || (like.size() >= 4 && most_up == 0) : like.size() >= 4 || *up > 0;
  Bounds bounds{"it has no bridge, or no peer here"};
  if (lost > 0) {
    bounds = {"so many were up when the run began", *up + lost};
  } else if (card.is_slice()) {
    bounds = {"a card that is cut into slices uses none"};
  } else if (all_links && has_whole_board) {
    bounds = {"this model uses all its links, by the table of parts", all_links};
  } else if (most_up > 0 && like.size() > 1 && (*up > 0 || all_links)) {
    bounds = {"the most on a like card here", most_up};
  }
  const double due = bounds.low.value_or(0);
  exam.check(card, "nvlink.links_up", bounds.low ? if_so(*up < due, Verdict::fail) : Verdict::not_judged, bounds)
      .explain(fmt::format("Only {:g} of {:g} NVLinks are up", *up, due),
               "See that nvidia-fabricmanager runs, where there are NVSwitches, and reset the card. " +
                   exam.on_site_remedy("If a link stays down, reseat the card or its bridge."))
      .losing(1 - *up / due);
}

void judge_slowest_peer_copy(Examination& exam, const Part& card) {
  const GpuPart part = gpu_part(card.name);
  const auto links = card.rating("nvlink.links_up");
  if (!part.nvlinks || !part.nvlink_rate || !links) return;
  const Metric* slowest = nullptr;
  std::vector<double> all_pairs;
  for (const auto& metric : exam.result.metrics) {
    if (metric.id != "gpu.peer.bandwidth" || !metric.on.is_pair()) continue;
    const auto is_like = [&](const Place& end) { return are_like_cards(exam.result, end, card.place); };
    if (!std::ranges::all_of(metric.on.ends(), is_like)) continue;
    all_pairs.push_back(metric.figure.value);
    const bool is_its_own = metric.on.ends().front() == card.place;
    if (is_its_own && (slowest == nullptr || metric.figure.value < slowest->figure.value)) slowest = &metric;
  }
  if (slowest == nullptr) return;
  const double rate = *links * *part.nvlink_rate;
  Bounds bounds{
      fmt::format("{:g} NVLinks carry {}, and a peer gets at least a third of them", *links, rate_text(rate)),
      least_of_nvlinks * rate};
  // The boards of these models join every pair alike.
  if (const double usual = typical_of_like_parts(all_pairs); usual / gross_slowdown > bounds.low)
    bounds = {"the other pairs in this machine get " + rate_text(usual), usual / gross_slowdown};
  exam.hold(*slowest, "Copies to a peer", bounds, Allowance::none)
      .explain(fmt::format("Copies between the cards reach {}, too little for NVLink", quantity_of(*slowest)),
               "They probably go over PCIe. Look at `nvidia-smi topo -m`, and see that nvidia-fabricmanager runs.");
}

}  // namespace

void judge_nvlinks(Examination& exam) {
  for (const auto& card : exam.cards) {
    judge_links_up(exam, card);
    judge_slowest_peer_copy(exam, card);
  }
}

}  // namespace hwlimits
