// What a verdict was to cover, and how much of that has a judged figure.
#include <algorithm>
#include <set>

#include "judge/rules/examination.hpp"

namespace hwlimits {
namespace {

/// A benchmark's name starts with its topic, and a metric's with its part.
Area area_named_by(const std::string& id) {
  static const std::map<std::string, Area> areas{{"cpu", Area::cpu},   {"memory", Area::ram}, {"ram", Area::ram},
                                                 {"disk", Area::disk}, {"gpu", Area::gpu},    {"mpi", Area::mpi}};
  const auto found = areas.find(id.substr(0, id.find_first_of(".-")));
  return found == areas.end() ? Area::none : found->second;
}

std::set<Area> areas_asked(const Examination& exam, Remit remit) {
  if (remit == Remit::facts) return {};
  std::set<Area> areas;
  if (remit == Remit::whole_machine || exam.host.has("burn.seconds")) areas = {Area::cpu, Area::ram, Area::gpu};
  for (const auto& run : exam.result.benchmarks) areas.insert(area_named_by(run.id));
  for (const auto& metric : exam.result.metrics) areas.insert(area_named_by(metric.id));
  return areas;
}

class CoverageTally {
 public:
  CoverageTally(const Examination& exam, const Yardsticks& yardsticks)
      : exam_(exam), yardsticks_(yardsticks), asked_(areas_asked(exam, yardsticks.remit)) {}

  Coverage take() {
    add_host_part(Area::cpu, "the CPU", true);
    add_host_part(Area::ram, "RAM", true);
    add_cards();
    add_host_part(Area::disk, "the disk", false);
    add_host_part(Area::mpi, "MPI", false);
    if (yardsticks_.remit != Remit::facts && coverage_.judged.empty()) coverage_.has_gap = true;
    return coverage_;
  }

 private:
  bool has_verdict(Area area, const Place& place) const {
    return std::ranges::any_of(exam_.assessments, [&](const Assessment& check) {
      const bool is_here = area != Area::gpu || check.on.ends().front() == place;
      return check.area == area && is_here && check.is_measured && check.verdict != Verdict::not_judged;
    });
  }

  void add_gap(const std::string& name, bool was_asked, bool is_vital) {
    if (was_asked) coverage_.not_judged.push_back(name);
    if (is_vital && !was_asked) coverage_.not_measured.push_back(name);
    coverage_.has_gap = coverage_.has_gap || (is_vital && was_asked);
  }

  void add_host_part(Area area, const char* name, bool is_vital) {
    has_verdict(area, host) ? coverage_.judged.push_back(name) : add_gap(name, asked_.contains(area), is_vital);
  }

  void add_cards() {
    const bool was_asked = asked_.contains(Area::gpu);
    std::vector<std::string> unjudged;
    for (const auto& card : exam_.cards) {
      if (!has_verdict(Area::gpu, card.place)) unjudged.push_back(card.place.text());
    }
    const std::size_t judged = exam_.cards.size() - unjudged.size();
    if (judged > 0) coverage_.judged.push_back(counted(judged, "GPU"));
    if (!unjudged.empty())
      add_gap(unjudged.size() > 2 ? counted(unjudged.size(), "GPU") : join(unjudged, ", "), was_asked, true);

    const std::size_t unlisted = yardsticks_.hides_gpus ? 0 : exam_.unlisted_cards();
    const std::string name = exam_.cards.empty()
                                 ? counted(unlisted, "GPU")
                                 : fmt::format("{} of the {} GPUs", unlisted, unlisted + exam_.cards.size());
    // That a card cannot be used is among the facts.
    if (unlisted > 0) add_gap(name + " on the bus", was_asked || yardsticks_.remit == Remit::facts, true);
  }

  const Examination& exam_;
  const Yardsticks& yardsticks_;
  std::set<Area> asked_;
  Coverage coverage_;
};

}  // namespace

Coverage coverage_of(const Examination& exam, const Yardsticks& yardsticks) {
  return CoverageTally(exam, yardsticks).take();
}

}  // namespace hwlimits
