#include "judge/rules/examination.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/noise.hpp"
#include "judge/cards.hpp"

namespace hwlimits {

const Metric* Part::metric(std::string_view id) const {
  const auto found = metrics.find(id);
  return found == metrics.end() ? nullptr : found->second;
}

bool Part::is_slice() const {
  const std::string partition = text("gpu.partition");
  return holds("gpu.mig") || (!partition.empty() && partition != "SPX") || has_trait(name, Trait::mig) ||
         is_virtual_gpu();
}

bool Part::is_virtual_gpu() const {
  return text("gpu.virtualization") == "vgpu" || has_trait(name, Trait::virtual_gpu);
}

std::string Band::text() const {
  return fmt::format("{:.0f} to {} is normal", 100 * usual_low, format_percent(usual_high));
}

Examination::Examination(const Result& examined) : result(examined), is_virtual(examined.is_virtual()) {
  std::map<Place, Part> others;
  const auto at = [&](const Place& place) -> Part& { return place == hwlimits::host ? host : others[place]; };
  for (const auto& fact : result.facts) at(fact.on).facts[fact.id] = &fact.value;
  for (const auto& metric : result.metrics) {
    if (!metric.on.is_pair()) at(metric.on).metrics[metric.id] = &metric;
  }
  for (auto& [place, part] : others) {
    part.place = place;
    part.name = PartName(part.text("gpu.name"));
    if (place.kind() == Place::Kind::port) ports.push_back(part);
    if ((place.is_gpu() || part.has("gpu.name")) && part.text("gpu.kind") != "cpu") cards.push_back(part);
  }
  std::ranges::sort(cards, natural_less, [](const Part& card) { return card.place.text(); });
  host.name = PartName(host.text("cpu.model"));
}

Assessment& Examination::add(Assessment assessment) {
  assessment.area = area;
  return assessments.emplace_back(std::move(assessment));
}

void Examination::note(const Place& on, const char* finding, std::string message, Fields evidence) {
  add({.id = finding,
       .on = on,
       .verdict = Verdict::note,
       .problem = std::move(message),
       .finding = finding,
       .evidence = std::move(evidence)});
}

void Examination::warn(const Place& on, const char* finding, std::string message, Fields evidence) {
  note(on, finding, std::move(message), std::move(evidence));
  assessments.back().verdict = Verdict::warn;
}

void Examination::decline(const Metric& metric, std::string label, std::string reason) {
  add({.id = metric.id,
       .on = metric.on,
       .label = std::move(label),
       .value = metric.figure.value,
       .unit = metric.unit,
       .basis = std::move(reason)});
}

Assessment& Examination::hold(const Metric& metric, std::string label, Bounds bounds, Allowance allowance) {
  decline(metric, std::move(label), std::move(bounds.basis));
  Assessment& held = assessments.back();
  std::tie(held.expected_low, held.expected_high, held.is_measured) = std::tuple(bounds.low, bounds.high, true);

  const Better better = bounds.low ? Better::higher : Better::lower;
  const double bound = bounds.low.value_or(bounds.high.value_or(0));
  const double value = metric.figure.value;
  const MetricSpec spec{
      .id = {}, .unit = {}, .scatter = allowance == Allowance::shared_cores ? Scatter::core : Scatter::usual};
  const Figure allowed =
      allowance == Allowance::none ? metric.figure : allowing_for_disturbance(metric, spec, result);
  const double fault = bounds.floor.value_or(bound);
  const bool is_sure = is_better(fault, allowed.at_best(better), better);
  held.verdict = if_so(is_better(bound, value, better), Verdict::warn);
  if (is_better(fault, value, better)) held.verdict = is_sure ? Verdict::fail : Verdict::inconclusive;
  if (bounds.floor)
    held.basis += "; as that is uncertain, it fails only beyond " + format_quantity(fault, metric.unit);
  return held.losing(1 - std::min(value / bound, bound / value));
}

Assessment& Examination::hold_to_floor(const Metric& metric, const std::string& label, double floor,
                                       const std::string& reason, const std::string& advice) {
  const bool is_cost = metric.unit == unit::seconds;
  const std::string rule = fmt::format("no working machine {} than {}", is_cost ? "takes longer" : "gives less",
                                       format_quantity(floor, metric.unit));
  Bounds bounds{fmt::format("{}; {}", reason, rule)};
  (is_cost ? bounds.high : bounds.low) = floor;
  return hold(metric, label, bounds, area == Area::gpu ? Allowance::none : Allowance::other_programs)
      .explain(fmt::format("{}: {}, and {}", label, quantity_of(metric), rule), advice);
}

Assessment& Examination::check(const Part& part, FactId id, Verdict verdict, Bounds bounds) {
  return add({.id = id.text(),
              .on = part.place,
              .verdict = verdict,
              .label = spec_of(id).label,
              .value = part.has(id) ? std::optional(*part.facts.at(id)) : std::nullopt,
              .unit = spec_of(id).unit,
              .expected_low = bounds.low,
              .expected_high = bounds.high,
              .basis = std::move(bounds.basis)});
}

std::string Examination::on_site_remedy(const std::string& remedy) const {
  return is_virtual ? "This is a virtual machine, so ask its provider, or move to another host." : remedy;
}

CpuPart Examination::cpu() const {
  // Arm's CPUs have no names, so a result from before cpu.id has the id there.
  const std::string model = host.text("cpu.model");
  const std::string id =
      host.has("cpu.id") ? host.text("cpu.id") : replaced(replaced(model, "Arm implementer", ""), "part", "");
  return cpu_part(PartName(id), host.name);
}

std::vector<const Part*> Examination::cards_like(const Part& card) const {
  std::vector<const Part*> like;
  for (const auto& other : cards) {
    if (are_like_cards(result, other.place, card.place)) like.push_back(&other);
  }
  return like;
}

std::size_t Examination::unlisted_cards() const {
  const double on_bus = host.number("machine.graphics_cards").value_or(0);
  const auto is_integrated = [](const Part& card) { return card.text("gpu.kind") == "integrated"; };
  const auto integrated = static_cast<double>(std::ranges::count_if(cards, is_integrated));
  // Results up to release bc34c11 do not say how many are a part of the CPU, as one may be in a PC.
  const bool is_pc = !is_virtual && (host.holds("machine.portable") || cpu().channels.value_or(HUGE_VAL) <= 2);
  const double of_their_own = host.number("machine.compute_cards").value_or(on_bus - (is_pc ? 1 : 0));
  const double usable = std::max(static_cast<double>(cards.size()), host.number("gpu.count").value_or(0));
  return static_cast<std::size_t>(std::clamp(std::min(on_bus, of_their_own + integrated) - usable, 0.0, 1e6));
}

bool Examination::has_found(std::string_view finding) const {
  return std::ranges::find(assessments, finding, &Assessment::finding) != assessments.end();
}

bool Examination::has_rdma_port() const {
  return std::ranges::any_of(ports,
                             [](const Part& port) { return port.holds("net.rdma") && port.holds("net.up"); });
}

}  // namespace hwlimits
