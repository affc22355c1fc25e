#include "judge/spec/check.hpp"

#include <cmath>
#include <compare>

#include "analysis/noise.hpp"
#include "judge/facts.hpp"
#include "judge/findings/findings.hpp"
#include "judge/findings/rules.hpp"
#include "judge/meaning.hpp"

namespace hwlimits {
namespace {

bool holds(Relation relation, std::partial_ordering order) {
  switch (relation) {
    case Relation::at_least:
      return std::is_gteq(order);
    case Relation::above:
      return std::is_gt(order);
    case Relation::at_most:
      return std::is_lteq(order);
    case Relation::below:
      return std::is_lt(order);
    default:
      return std::is_eq(order);
  }
}

/// 150 ns and 0.15 µs differ in their last bits.
bool meets(const Requirement& line, double value) {
  const bool is_at_bound = std::abs(value - line.bound) <= 1e-9 * line.bound;
  return holds(line.relation, is_at_bound ? std::partial_ordering::equivalent : value <=> line.bound);
}

bool meets_version(const Requirement& line, std::vector<std::int64_t> own) {
  auto wanted = version_numbers(line.words.front());
  // "== 535" takes in every 535.x.
  const std::size_t parts = line.relation == Relation::equal ? wanted.size() : std::max(own.size(), wanted.size());
  own.resize(parts);
  wanted.resize(parts);
  return holds(line.relation, own <=> wanted);
}

/// As whole words, so that A10 does not match A100.
bool mentions(const std::string& text, const std::string& wanted) {
  const auto spaced = [](const std::string& words) {
    std::string plain = lower_case(words);
    std::replace_if(
        plain.begin(), plain.end(), [](char letter) { return contains(std::string_view("-_(),/@"), letter); }, ' ');
    return " " + join(split(plain, ' '), " ") + " ";
  };
  return spaced(wanted).size() > 2 && spaced(text).find(spaced(wanted)) != std::string::npos;
}

void check_features(LineCheck& check, const Value::List& have) {
  const auto plain = [](const std::string& name) {
    return replaced(replaced(replaced(lower_case(name), ".", ""), "_", ""), "-", "");
  };
  // Linux's own names for these.
  static const std::map<std::string, std::string> aliases{
      {"sse3", "pni"}, {"neon", "asimd"}, {"avx512", "avx512f"}, {"fma3", "fma"}, {"lzcnt", "abm"}};
  std::vector<std::string> names;
  std::transform(have.begin(), have.end(), std::back_inserter(names), plain);
  std::vector<std::string> lacking;
  for (const auto& word : check.requirement.words) {
    const std::string name = plain(word);
    if (!contains(names, name) && !(aliases.contains(name) && contains(names, aliases.at(name))))
      lacking.push_back(word);
  }
  check.verdict = lacking.empty() ? Verdict::pass : Verdict::fail;
  check.measured = lacking.empty() ? "present" : "no " + join(lacking, ", ");
}

void check_fact(LineCheck& check, const Fact& fact) {
  const Requirement& line = check.requirement;
  const auto decide = [&](bool passes) { check.verdict = passes ? Verdict::pass : Verdict::fail; };
  check.measured = format_fact(fact);
  if (line.term.kind == TermKind::version) {
    if (const auto numbers = version_numbers(fact.value.text()); !numbers.empty())
      decide(meets_version(line, numbers));
  } else if (line.term.kind == TermKind::list) {
    if (const auto* list = std::get_if<Value::List>(&fact.value.data)) check_features(check, *list);
  } else if (!line.words.empty()) {
    decide(std::any_of(line.words.begin(), line.words.end(),
                       [&](const auto& word) { return mentions(fact.value.text(), word); }));
  } else if (const auto number = fact.value.number()) {
    check.figure = exactly(*number);
    const double sold_as = fact.id == "gpu.memory" ? nominal_gpu_memory(*number) : *number;
    if (sold_as != *number)
      check.measured += fmt::format(" of a nominal {}", format_quantity(sold_as, unit::bytes));
    decide(meets(line, sold_as));
  }
  if (check.verdict == Verdict::not_measured)
    check.advice = "The system reports it in a form that cannot be compared.";
}

/// Why a figure that seems to settle the line does not; empty when it does.
std::string doubt_about(const Metric& metric, const Requirement& line, bool passes, const Result& result) {
  if (passes && metric.conditions.contains("short_working_set"))
    return "A memory limit cut the buffers short, so caches may flatter this figure. Raise the limit and check "
           "again.";
  if (passes && above_limit(metric)) return "The figure lies above its theoretical limit, so it cannot be trusted.";
  if (!passes && metric.conditions.contains("lower_bound"))
    return "The figure is only a lower bound for this hardware.";
  const Figure possible = allowing_for_disturbance(metric, line.term.spec, result);
  const bool could_pass =
      meets(line, possible.low.value_or(possible.value)) || meets(line, possible.high.value_or(possible.value));
  if (passes || !could_pass) return {};
  if (has_finding(result, "machine.noisy"))
    return "Something else was using the machine, which may be the cause. Close other programs and check again.";
  return "Other work shared the cores while this was measured, which may be the cause. Check again later.";
}

void check_metric(LineCheck& check, const Metric& metric, const Result& result) {
  const Figure& figure = metric.figure;
  const bool low_meets = meets(check.requirement, figure.low.value_or(figure.value));
  const bool high_meets = meets(check.requirement, figure.high.value_or(figure.value));
  check.figure = figure;
  check.figure->samples.clear();
  check.measured = shown(metric);
  if (low_meets != high_meets) {
    check.advice = fmt::format(
        "The bound lies within the figure's interval, {} to {}. Check again on an idle machine, or with --full.",
        format_quantity(figure.low.value_or(figure.value), metric.unit),
        format_quantity(figure.high.value_or(figure.value), metric.unit));
  } else {
    check.advice = doubt_about(metric, check.requirement, low_meets, result);
  }
  check.verdict = low_meets ? Verdict::pass : Verdict::fail;
  if (!check.advice.empty()) check.verdict = Verdict::inconclusive;
}

std::string why_absent(const Term& term, const Result& result, const std::string& place) {
  for (const auto& gap : result.unmeasured) {
    if (gap.on == place &&
        (gap.id == term.spec.id || (gap.id.starts_with("pcie.") && term.spec.id.starts_with("pcie."))))
      return "Not measured: " + gap.reason + ".";
  }
  for (const auto& run : result.benchmarks) {
    if (run.id == term.benchmark && run.status != Status::ok && (run.on == place || run.on == host))
      return fmt::format("{} {}: {}.", run.id, run.status == Status::failed ? "failed" : "was skipped", run.reason);
  }
  if (!term.benchmark.empty())
    return fmt::format("The result lacks it; `hwlimits run {}` measures it.", term.benchmark);
  return term.kind == TermKind::metric ? "The result lacks it, and this hwlimits has no benchmark for it."
                                       : "The system does not report it.";
}

LineCheck check_line(const Requirement& line, const Result& result, const std::string& place) {
  LineCheck check{line, place};
  const MetricSpec& spec = line.term.spec;
  const Metric* metric = line.term.kind == TermKind::metric ? result.metric(spec.id, place) : nullptr;
  const Fact* fact = line.term.kind != TermKind::metric ? result.fact(spec.id, place) : nullptr;
  if (metric != nullptr && metric->unit == spec.unit) {
    check_metric(check, *metric, result);
  } else if (fact != nullptr) {
    check_fact(check, *fact);
  } else {
    check.advice = why_absent(line.term, result, place);
  }
  if (check.verdict == Verdict::fail) check.advice = remedy_for(line, result, place);
  return check;
}

bool has_unreached_card(const Result& result) {
  return result.fact_number("machine.graphics_cards").value_or(0) >
         result.fact_number("gpu.count").value_or(static_cast<double>(gpus_of(result).size()));
}

LineCheck without_gpu(const Requirement& line, const Result& result) {
  const bool looked = result.fact_number("gpu.count") == 0 || !result.devices().empty();
  if (looked && !has_unreached_card(result)) {
    return {line,
            host,
            Verdict::fail,
            "no GPU",
            {},
            result.devices().empty() ? "This machine has no GPU. Fit one, or choose another machine."
                                     : "The only device is a CPU, which cannot meet a GPU's requirement."};
  }
  const std::string crash = result.fact_text("gpu.probe_fault");
  LineCheck check{.requirement = line, .advice = "The GPU benchmarks were not run; `hwlimits run gpu` runs them."};
  if (!crash.empty()) check.advice = "Not measured: " + crash + ".";
  if (looked)
    check.advice =
        "There is a graphics card that could not be used. Install its driver, or give this container or job access "
        "to it.";
  return check;
}

Check check_with(const Spec& spec, const Result& result, const std::string& device) {
  Check check{{}, device};
  for (const auto& line : spec.lines) {
    // Figures of several GPUs together stand at the host.
    const bool needs_gpu = line.term.is_of_device() ||
                           (line.term.kind == TermKind::metric && line.term.spec.subject == Subject::all_gpus);
    check.lines.push_back(needs_gpu && device.empty()
                              ? without_gpu(line, result)
                              : check_line(line, result, line.term.is_of_device() ? device : host));
    LineCheck& last = check.lines.back();
    const bool counts_gpus = line.term.is_of_device() || line.term.spec.id == "gpu.count";
    if (counts_gpus && last.verdict == Verdict::fail && result.fact("gpu.count") != nullptr &&
        has_unreached_card(result)) {
      last.verdict = Verdict::not_measured;
      last.advice =
          "There is a graphics card that could not be used, and it might meet this. Install its driver and check "
          "again.";
    }
  }
  return check;
}

/// Lower is nearer to passing: the worst required GPU line, then how many lines of each kind fall short.
auto distance_of(const Check& check) {
  std::tuple<Verdict, int, int> distance{};
  for (const auto& line : check.lines) {
    if (!line.requirement.term.is_of_device() || line.verdict == Verdict::pass) continue;
    if (line.requirement.required) std::get<0>(distance) = std::max(std::get<0>(distance), line.verdict);
    ++(line.requirement.required ? std::get<1>(distance) : std::get<2>(distance));
  }
  return distance;
}

}  // namespace

Verdict Check::verdict() const {
  Verdict worst = Verdict::pass;
  for (const auto& line : lines) worst = line.requirement.required ? std::max(worst, line.verdict) : worst;
  return worst;
}

std::vector<std::string> gpus_of(const Result& result) {
  auto places = result.devices();
  // Another tool's log may give a card's figures and not its name.
  for (const auto& metric : result.metrics) {
    if (metric.id.starts_with("gpu.") && metric.on != host && !is_pair(metric.on) && !contains(places, metric.on))
      places.push_back(metric.on);
  }
  std::erase_if(places, [&](const std::string& place) { return result.fact_text("gpu.kind", place) == "cpu"; });
  return places;
}

Check check_spec(const Spec& spec, const Result& result) {
  std::optional<Check> best;
  for (const auto& device : gpus_of(result)) {
    Check check = check_with(spec, result, device);
    if (!best || distance_of(check) < distance_of(*best)) best = std::move(check);
  }
  if (!best) return check_with(spec, result, "");
  if (std::none_of(spec.lines.begin(), spec.lines.end(),
                   [](const Requirement& line) { return line.term.is_of_device(); }))
    best->device.clear();
  return *best;
}

void keep_better(Result& first, const Result& second) {
  const auto find = [](auto& records, const auto& like) {
    return std::find_if(records.begin(), records.end(),
                        [&](const auto& record) { return record.id == like.id && record.on == like.on; });
  };
  for (const auto& metric : second.metrics) {
    const auto earlier = find(first.metrics, metric);
    if (earlier == first.metrics.end()) continue;
    if (metric.better == Better::lower ? metric.figure.value < earlier->figure.value
                                       : metric.figure.value > earlier->figure.value)
      *earlier = metric;
    earlier->conditions["best_of"] = 2;
  }
  for (const auto& run : second.benchmarks) {
    const auto earlier = find(first.benchmarks, run);
    if (earlier == first.benchmarks.end() || run.status != Status::ok) continue;
    earlier->seconds += run.seconds;
    if (run.other_load && earlier->other_load)
      earlier->other_load = std::min(*run.other_load, *earlier->other_load);
  }
  // A link that trained badly once may have trained well this time.
  for (const auto& fact : second.facts) {
    if (fact.id.starts_with("pcie.") && fact.value.number() > first.fact_number(fact.id, fact.on)) first.set(fact);
  }
  first.findings = findings_for(first);
}

}  // namespace hwlimits
