
#include <cmath>
#include <compare>

#include <algorithm>
#include "analysis/noise.hpp"
#include "judge/facts.hpp"
#include "judge/spec/check.hpp"
#include "judge/spec/spec.hpp"
#include "judge/trust.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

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
  const auto wanted = version_numbers(line.words.front());
  // Only the parts that are written count: 580.178 is a 580, and so it meets "<= 580" and "== 580".
  own.resize(wanted.size());
  return holds(line.relation, own <=> wanted);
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
  if (line.term.is(FactType::version)) {
    if (const auto numbers = version_numbers(fact.value.text()); !numbers.empty())
      decide(meets_version(line, numbers));
  } else if (line.term.is(FactType::list)) {
    if (const auto* list = std::get_if<Value::List>(&fact.value.data)) check_features(check, *list);
  } else if (!line.words.empty()) {
    decide(std::any_of(line.words.begin(), line.words.end(),
                       [&](const auto& word) { return is_name_for(word, fact.value.text()); }));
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

/// Why a figure that seems to settle the line does not; the text is empty when it does.
std::pair<Doubt, std::string> doubt_about(const Metric& metric, const Requirement& line, bool passes,
                                          const Result& result) {
  if (passes && metric.conditions.contains("short_working_set"))
    return {Doubt::of_the_figure,
            "A memory limit cut the buffers short, so caches may flatter this figure. Raise the limit and check "
            "again."};
  if (passes && is_above_limit(metric))
    return {Doubt::of_the_figure, "The figure lies above its theoretical limit, so it cannot be trusted."};
  if (!passes && metric.conditions.contains("lower_bound"))
    return {Doubt::of_the_figure, "The figure is only a lower bound for this hardware."};
  const Figure possible = allowing_for_disturbance(metric, line.term.spec, result);
  const bool could_pass =
      meets(line, possible.low.value_or(possible.value)) || meets(line, possible.high.value_or(possible.value));
  if (passes || !could_pass) return {};
  if (result.finding("machine.noisy") != nullptr)
    return {Doubt::disturbance,
            "Something else was using the machine, which may be the cause. Close other programs and check again."};
  return {Doubt::disturbance,
          "Other work shared the cores while this was measured, which may be the cause. Check again later."};
}

bool could_pass_on_huge_pages(const Figure& possible, const Metric& metric, const Requirement& line) {
  const MetricSpec& spec = line.term.spec;
  if (!line.expects_huge_pages || !suffers_from_base_pages(metric, spec)) return false;
  const double best = (spec.better == Better::higher ? possible.high : possible.low).value_or(possible.value);
  return meets(line, best_on_huge_pages(best, metric, spec));
}

std::string base_pages_advice(const Metric& metric, const Result& result) {
  const char* remedy = is_from_windows(result)
                           ? "Windows gives those only to an account with the right \"Lock pages in memory\"."
                           : "Set transparent_hugepage to madvise, and check again.";
  return fmt::format(
      "It was measured on pages of {}, which may be the whole cause: the bound is for huge pages. {}",
      format_condition("page_size", metric.conditions.at("page_size")), remedy);
}

void check_metric(LineCheck& check, const Metric& metric, const Result& result) {
  const Figure& figure = metric.figure;
  const bool low_meets = meets(check.requirement, figure.low.value_or(figure.value));
  const bool high_meets = meets(check.requirement, figure.high.value_or(figure.value));
  check.figure = figure;
  check.figure->samples.clear();
  check.measured = quantity_of(metric);
  if (const std::string extent = imported_extent(metric); !extent.empty()) check.measured += " with " + extent;
  if (const auto tries = number_in(metric.conditions, "best_of"); tries > 1)
    check.measured += fmt::format(", best of {:.0f}", *tries);
  if (low_meets != high_meets) {
    check.advice = fmt::format(
        "The bound lies within the figure's interval, {} to {}. Check again on an idle machine, or with --full.",
        format_quantity(figure.low.value_or(figure.value), display_unit(metric)),
        format_quantity(figure.high.value_or(figure.value), display_unit(metric)));
  } else {
    std::tie(check.doubt, check.advice) = doubt_about(metric, check.requirement, low_meets, result);
  }
  if (!meets(check.requirement, figure.value)) {
    // Where it explains the figure itself, it goes before any other doubt, since checking again would not help.
    const Figure possible = check.advice.empty()
                                ? allowing_for_disturbance(metric, check.requirement.term.spec, result)
                                : exactly(figure.value);
    if (could_pass_on_huge_pages(possible, metric, check.requirement)) check.doubt = Doubt::base_pages;
  }
  if (check.doubt == Doubt::base_pages) check.advice = base_pages_advice(metric, result);
  check.verdict = low_meets ? Verdict::pass : Verdict::fail;
  if (!check.advice.empty()) check.verdict = Verdict::inconclusive;
}

/// Only NVIDIA's cards have a compute capability. Its OpenCL names the maker too, but another tool's log may not.
bool is_of_another_maker(const Result& result, const Place& card) {
  const bool is_described = result.fact("gpu.kind", card) != nullptr && result.fact("gpu.name", card) != nullptr;
  return card.family() == "hip" ||
         (card.family() == "opencl" && is_described && !is_name_for("NVIDIA", result.fact_text("gpu.name", card)));
}

std::string why_absent(const Term& term, const Result& result, const Place& place) {
  for (const auto& gap : result.unmeasured) {
    if (gap.on == place &&
        (gap.id == term.spec.id || (gap.id.starts_with("pcie.") && term.spec.id.starts_with("pcie."))))
      return "Not measured: " + gap.reason + ".";
  }
  for (const auto& run : result.benchmarks) {
    if (run.id == term.benchmark && run.status != Status::ok && (run.on == place || run.on == host))
      return fmt::format("{} {}: {}.", run.id, run.status == Status::failed ? "failed" : "was skipped", run.reason);
  }
  if (term.spec.id == "disk.free")
    return "The folder is in memory, or the result is older than this fact. Check again with --dir on the disk.";
  if (!term.benchmark.empty())
    return fmt::format("The result lacks it; `hwlimits run {}` measures it.", term.benchmark);
  return term.is_metric() ? "The result lacks it, and this hwlimits has no benchmark for it."
                          : "The system does not report it.";
}

}  // namespace

LineCheck check_figure(const Requirement& line, const Metric& metric, const Result& result) {
  LineCheck check{line, metric.on};
  check_metric(check, metric, result);
  if (check.verdict == Verdict::fail) check.advice = remedy_for(line, result, metric.on);
  return check;
}

LineCheck check_line(const Requirement& line, const Result& result, const Place& place) {
  const MetricSpec& spec = line.term.spec;
  const Metric* metric = line.term.is_metric() ? result.metric(spec.id, place) : nullptr;
  if (metric != nullptr && metric->unit == spec.unit) return check_figure(line, *metric, result);
  LineCheck check{line, place};
  for (const auto& run : result.benchmarks) {
    if (!run.wrong_output || run.id != line.term.benchmark || run.on != place) continue;
    check.verdict = Verdict::fail;
    check.measured = "a wrong answer";
    check.advice = fmt::format("{} failed: {}. That is a fault of the hardware.", run.id, run.reason);
    return check;
  }
  const Fact* fact = !line.term.is_metric() ? result.fact(line.term.fact_id(), place) : nullptr;
  if (fact != nullptr) {
    check_fact(check, *fact);
  } else if (spec.id == "gpu.compute_capability" && is_of_another_maker(result, place)) {
    check.verdict = Verdict::fail;
    check.measured = "not an NVIDIA card";
  } else {
    check.advice = why_absent(line.term, result, place);
  }
  if (check.verdict == Verdict::fail) check.advice = remedy_for(line, result, place);
  return check;
}

bool suffers_from_base_pages(const Metric& metric, const MetricSpec& spec) {
  const auto page_size = number_in(metric.conditions, "page_size");
  return spec.base_page_loss > 1 && page_size && *page_size < 2 * MiB;
}

double best_on_huge_pages(double value, const Metric& metric, const MetricSpec& spec) {
  if (spec.better == Better::higher) return value * spec.base_page_loss;
  // Where this machine's own cost of TLB misses was measured, no guess is needed.
  const auto without_misses = number_in(metric.conditions, "latency_on_few_pages");
  const double loss = without_misses > 0 ? metric.figure.value / *without_misses : spec.base_page_loss;
  return value / std::max(1.0, loss);
}

}  // namespace hwlimits
