// Which places a line is judged at: the host, the best GPU, every GPU or every pair.
#include "judge/spec/check.hpp"

#include <fmt/format.h>

#include "judge/facts.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits {
namespace {

const char* kind_of_place(const Place& place) {
  if (place.is_pair()) return "pair";
  return place.is_gpu() ? "GPU" : "place";
}

/// Of one line at several places, all of which must meet it.
class WorstPlace {
 public:
  void add(LineCheck check) {
    ++count_;
    if (check.verdict != Verdict::pass) places_[check.verdict].push_back(check.on);
    if (!worst_ || is_worse(check, *worst_)) worst_ = std::move(check);
  }

  /// Its advice names the places that miss the line.
  std::optional<LineCheck> take(const Result& result) {
    if (!worst_) return {};
    LineCheck worst = std::move(*worst_);
    worst.places = count_;
    if (worst.verdict == Verdict::pass) return worst;
    worst.missed_on = std::move(places_[worst.verdict]);
    if (count_ == 1) return worst;
    std::vector<std::string> names;
    for (const auto& place : worst.missed_on) {
      const std::string address = place.is_pair() ? "" : result.fact_text("gpu.pci_address", place);
      names.push_back(address.empty() ? place.text() : fmt::format("{} at {}", place, address));
    }
    const std::string all = counted(count_, kind_of_place(worst.on));
    const std::string where = names.size() == count_
                                  ? "all " + all
                                  : fmt::format("{} of {} ({})", names.size(), all, first_few(names, 4));
    worst.advice = fmt::format("On {}. {}", where, worst.advice);
    return worst;
  }

 private:
  static bool is_worse(const LineCheck& a, const LineCheck& b) {
    if (a.verdict != b.verdict || !a.figure || !b.figure) return a.verdict > b.verdict;
    const Relation relation = a.requirement.relation;
    const bool is_upper_bound = relation == Relation::at_most || relation == Relation::below;
    return is_upper_bound ? a.figure->value > b.figure->value : a.figure->value < b.figure->value;
  }

  std::optional<LineCheck> worst_;
  std::map<Verdict, std::vector<Place>> places_;
  std::size_t count_ = 0;
};

class SpecChecker {
 public:
  SpecChecker(const Spec& spec, const Result& result, const std::vector<Place>& chosen)
      : spec_(spec), result_(result), chosen_(chosen), present_(gpus_to_judge(result)) {
    gpus_ = chosen.empty() || present_.empty() ? present_ : chosen;
    std::erase_if(gpus_, [&](const Place& place) { return is_cpu_device(place); });
    const double reached = result.fact_number("gpu.count").value_or(static_cast<double>(present_.size()));
    has_unreached_card_ = result.fact_number("machine.graphics_cards").value_or(0) > reached;
  }

  Check run() const {
    const auto is_of_device = [](const Requirement& line) { return line.term.is_of_device(); };
    const bool judges_cards = !gpus_.empty() && std::any_of(spec_.lines.begin(), spec_.lines.end(), is_of_device);
    Check check;
    if (judges_cards && spec_.gpus == GpuRule::any) check.devices = {nearest_gpu()};
    if (judges_cards && spec_.gpus == GpuRule::every) check.devices = gpus_;
    for (const auto& line : spec_.lines) {
      if (!is_of_device(line)) {
        check.lines.push_back(on_machine(line));
      } else if (gpus_.empty()) {
        check.lines.push_back(without_gpu(line));
      } else if (spec_.gpus == GpuRule::every) {
        check.lines.push_back(on_every_gpu(line));
      } else {
        check.lines.push_back(naming_other_cards(allowing_for_unreached_card(on_gpu(line, check.devices.front()))));
      }
    }
    return check;
  }

 private:
  bool is_cpu_device(const Place& place) const { return result_.fact_text("gpu.kind", place) == "cpu"; }
  /// Where devices are named, no other card matters.
  bool misses_a_card() const { return has_unreached_card_ && chosen_.empty(); }

  LineCheck on_gpu(const Requirement& line, const Place& gpu) const {
    if (contains(present_, gpu)) return check_line(line, result_, gpu);
    return {.requirement = line, .on = gpu, .advice = fmt::format("The result has no device {}.", gpu)};
  }

  /// The worst required GPU line decides, then how many lines of each kind fall short.
  Place nearest_gpu() const {
    const auto distance_of = [&](const Place& gpu) {
      std::tuple<Verdict, int, int> distance{};
      auto& [worst, required_misses, other_misses] = distance;
      for (const auto& line : spec_.lines) {
        const Verdict verdict = line.term.is_of_device() ? on_gpu(line, gpu).verdict : Verdict::pass;
        if (verdict == Verdict::pass) continue;
        if (line.required) worst = std::max(worst, verdict);
        ++(line.required ? required_misses : other_misses);
      }
      return distance;
    };
    std::vector<std::tuple<Verdict, int, int>> distances;
    for (const auto& gpu : gpus_) distances.push_back(distance_of(gpu));
    return gpus_[std::min_element(distances.begin(), distances.end()) - distances.begin()];
  }

  LineCheck allowing_for_unreached_card(LineCheck check) const {
    // Without gpu.count the run was confined to named devices.
    if (check.verdict != Verdict::fail || !misses_a_card() || result_.fact("gpu.count") == nullptr) return check;
    check.verdict = Verdict::not_measured;
    check.advice =
        "There is a graphics card that could not be used, and it might meet this. Install its driver and check "
        "again.";
    return check;
  }

  /// One card is enough, but a job may be given any.
  LineCheck naming_other_cards(LineCheck check) const {
    if (check.verdict != Verdict::pass) return check;
    std::vector<std::string> others;
    for (const auto& gpu : gpus_) {
      const LineCheck other = on_gpu(check.requirement, gpu);
      if (other.verdict != Verdict::fail) continue;
      check.missed_on.push_back(gpu);
      others.push_back(fmt::format("{} with {}", with_pci_address(gpu.text(), gpu, result_), other.measured));
    }
    if (others.empty()) return check;
    check.advice = fmt::format("{} meets this, but {} it: {}.", check.on,
                               others.size() == 1 ? "another GPU fails" : "other GPUs fail", join(others, ", "));
    return check;
  }

  LineCheck on_every_gpu(const Requirement& line) const {
    WorstPlace worst;
    for (const auto& gpu : gpus_) worst.add(on_gpu(line, gpu));
    LineCheck check = *worst.take(result_);
    if (check.verdict != Verdict::pass || !misses_a_card()) return check;
    check.verdict = Verdict::not_measured;
    check.advice =
        "Every GPU must meet this, and there is a graphics card that was not measured. Install its driver or give "
        "this job access to it, or name the cards that count with --device.";
    return check;
  }

  /// With one device named, its pairs count; with several, those among them.
  bool counts_pair(const Place& pair) const {
    const auto ends = pair.ends();
    if (!std::ranges::all_of(ends, &Place::is_gpu)) return true;
    const auto is_cpu = [&](const Place& end) { return is_cpu_device(end); };
    if (std::any_of(ends.begin(), ends.end(), is_cpu)) return false;
    const auto is_chosen = [&](const Place& end) { return contains(chosen_, end); };
    return std::count_if(ends.begin(), ends.end(), is_chosen) >= std::min<std::ptrdiff_t>(2, std::ssize(chosen_));
  }

  /// Empty unless the result has this metric for pairs, ports or cards that ran together, with no figure for the
  /// host that sums them up.
  std::optional<LineCheck> on_every_place(const Requirement& line) const {
    const MetricSpec& spec = line.term.spec;
    if (!line.term.is_metric() || result_.metric(spec.id) != nullptr) return {};
    const auto counts = [&](const auto& record) {
      if (record.id != spec.id || record.on == host) return false;
      if (record.on.is_gpu()) return contains(gpus_, record.on);
      return !record.on.is_pair() || counts_pair(record.on);
    };
    WorstPlace worst;
    for (const auto& metric : result_.metrics) {
      if (counts(metric) && metric.unit == spec.unit) worst.add(check_figure(line, metric, result_));
    }
    for (const auto& gap : result_.unmeasured) {
      if (counts(gap))
        worst.add({.requirement = line, .on = gap.on, .advice = "Not measured: " + gap.reason + "."});
    }
    return worst.take(result_);
  }

  LineCheck on_machine(const Requirement& line) const {
    if (auto worst = on_every_place(line)) return std::move(*worst);
    // Figures of several GPUs together stand at the host, and another tool's log may name no card beside them.
    const MetricSpec& spec = line.term.spec;
    const bool needs_gpu = line.term.is_metric() && spec.subject == Subject::all_gpus;
    const bool is_of_unnamed_cards = result_.devices().empty() && result_.metric(spec.id) != nullptr;
    if (needs_gpu && gpus_.empty() && !is_of_unnamed_cards) return without_gpu(line);
    const LineCheck check = check_line(line, result_, host);
    return spec.id == "gpu.count" ? allowing_for_unreached_card(check) : check;
  }

  LineCheck without_gpu(const Requirement& line) const {
    const bool has_device = !result_.devices().empty();
    const bool looked = result_.fact_number("gpu.count") == 0 || has_device;
    const bool is_certain = !has_unreached_card_ || (has_device && !chosen_.empty());
    if (looked && is_certain) {
      const char* why = has_device ? "The only device is a CPU, which cannot meet a GPU's requirement."
                                   : "This machine has no GPU. Fit one, or choose another machine.";
      return {.requirement = line,
              .verdict = Verdict::fail,
              .measured = no_gpu,
              .advice = line.remedy.empty() ? why : line.remedy};
    }
    const std::string crash = result_.fact_text("gpu.probe_fault");
    LineCheck check{.requirement = line,
                    .advice = "The GPU benchmarks were not run; `hwlimits run gpu` runs them."};
    if (!crash.empty()) check.advice = "Not measured: " + crash + ".";
    if (looked)
      check.advice =
          "There is a graphics card that could not be used. Install its driver, or give this container or job "
          "access to it.";
    return check;
  }

  const Spec& spec_;
  const Result& result_;
  const std::vector<Place>& chosen_;
  /// The result's GPUs, and those that are judged.
  std::vector<Place> present_;
  std::vector<Place> gpus_;
  bool has_unreached_card_ = false;
};

}  // namespace

Verdict Check::verdict() const {
  return verdict_over(
      lines, [](const LineCheck& line) { return line.requirement.required ? line.verdict : Verdict::pass; });
}

std::vector<Place> gpus_to_judge(const Result& result) {
  const auto is_of_unnamed_card = [](const Metric& metric) {
    return metric.on == host && metric.id.starts_with("gpu.") && metric.conditions.contains("imported_from");
  };
  auto gpus = result.gpus();
  if (gpus.empty() && std::any_of(result.metrics.begin(), result.metrics.end(), is_of_unnamed_card))
    gpus.emplace_back(host);
  return gpus;
}

void add_examples(Spec& spec, const Result& result) {
  const Check check = check_spec(spec, result);
  if (check.verdict() != Verdict::pass) return;
  const auto add = [](std::vector<std::string>& names, const std::string& model) {
    const std::string name =
        shortened(join(split(replaced(replaced(printable(model), "(R)", ""), "(TM)", ""), ' '), " "), 200);
    if (!name.empty() && !contains(names, name)) names.push_back(name);
  };
  add(spec.example_cpus, cpu_name(result));
  const auto needs_card = [](const Requirement& line) { return line.required && line.term.is_of_device(); };
  if (std::ranges::none_of(spec.lines, needs_card)) return;
  for (const auto& card : check.devices) add(spec.example_gpus, result.fact_text("gpu.name", card));
}

Check check_spec(const Spec& spec, const Result& result, const std::vector<Place>& devices) {
  return SpecChecker(spec, result, devices).run();
}

}  // namespace hwlimits
