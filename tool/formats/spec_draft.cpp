#include "formats/spec_draft.hpp"

#include <array>
#include <cmath>

#include "judge/facts.hpp"
#include "judge/profile/demands.hpp"
#include "judge/spec/check.hpp"
#include "judge/trust.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"
#include "support/units.hpp"

namespace hwlimits {
namespace {

/// Two runs of one machine differ by about this much, so a smaller gap separates nothing.
constexpr double least_gap = 0.1;

bool is_number(const Term& term) {
  return term.is(FactType::count) || term.is(FactType::quantity) ||
         (term.is_metric() && term.spec.better != Better::neither);
}

Place strongest_gpu(const Result& result, const std::vector<Place>& gpus) {
  const auto strength = [&](const Place& place) {
    std::vector<double> figures;
    for (const char* id : {"gpu.flops.fp32", "gpu.bandwidth.triad", "gpu.h2d.pinned"})
      figures.push_back(result.metric(id, place) != nullptr ? result.metric(id, place)->figure.value : 0);
    return figures;
  };
  return *std::max_element(gpus.begin(), gpus.end(),
                           [&](const auto& a, const auto& b) { return strength(a) < strength(b); });
}

/// Where a line must hold. If one GPU is enough, a machine is represented by its strongest.
std::vector<Place> places_of_line(const Term& term, const Result& result, GpuRule rule) {
  if (!term.is_of_device()) return {host};
  auto gpus = gpus_to_judge(result);
  if (rule == GpuRule::every || gpus.empty()) return gpus;
  return {strongest_gpu(result, gpus)};
}

/// Those that every good machine has and this one lacks, the oldest first. They are the sets that compilers use:
/// the x86-64 psABI's levels 2 to 4, and the later vector and matrix extensions of both architectures, by Linux's
/// names. The other features are a kernel's or a hypervisor's affair.
std::vector<std::string> instruction_sets_lacked_by(const Result& bad, const std::vector<Result>& good) {
  const auto has = [](const Result& result, const std::string& name) {
    return contains(split(result.fact_text("cpu.features"), ','), name);
  };
  if (bad.fact_text("cpu.features").empty()) return {};
  auto sets = split(
      "ssse3 sse4_1 sse4_2 popcnt avx avx2 fma f16c bmi2 avx512f avx512bw avx512dq avx512vl avx512_vnni avx512vbmi "
      "avx512_bf16 avx512_fp16 avx_vnni amx_tile amx_bf16 amx_int8 asimd atomics asimdhp asimddp i8mm bf16 sve "
      "sve2 sme",
      ' ');
  std::erase_if(sets, [&](const std::string& name) {
    return has(bad, name) || !std::ranges::all_of(good, [&](const Result& result) { return has(result, name); });
  });
  return sets;
}

/// The ends of one machine's interval.
struct Reach {
  const Result* machine;
  double value;
  double worst;
  double best;
};

std::optional<Reach> reach_of_figure(const Term& term, const Result& result, const Metric& metric) {
  if (metric.unit != term.spec.unit || metric.conditions.contains("short_working_set") || is_above_limit(metric))
    return {};
  const double low = metric.figure.low.value_or(metric.figure.value);
  const double high = metric.figure.high.value_or(metric.figure.value);
  if (!(low > 0)) return {};
  return term.spec.better == Better::lower ? Reach{&result, metric.figure.value, high, low}
                                           : Reach{&result, metric.figure.value, low, high};
}

std::optional<Reach> reach_at(const Term& term, const Result& result, const Place& place) {
  if (term.is_metric()) {
    const Metric* metric = result.metric(term.spec.id, place);
    return metric != nullptr ? reach_of_figure(term, result, *metric) : std::nullopt;
  }
  auto number = result.fact_number(term.fact_id(), place);
  if (number && term.spec.id == "gpu.memory") number = nominal_gpu_memory(*number);
  return number > 0 ? std::optional(Reach{&result, *number, *number, *number}) : std::nullopt;
}

/// Of a figure of the whole machine that is given for each pair, port or card. A place that gave none has no reach.
std::vector<std::optional<Reach>> reaches_of_places(const Term& term, const Result& result) {
  const auto is_cpu = [&](const Place& end) { return end.is_gpu() && result.fact_text("gpu.kind", end) == "cpu"; };
  const auto counts = [&](const auto& record) {
    if (record.id != term.spec.id || record.on == host) return false;
    const auto ends = record.on.ends();
    return std::none_of(ends.begin(), ends.end(), is_cpu);
  };
  std::vector<std::optional<Reach>> reaches;
  for (const auto& metric : result.metrics) {
    if (counts(metric)) reaches.push_back(reach_of_figure(term, result, metric));
  }
  for (const auto& gap : result.unmeasured) {
    if (counts(gap)) reaches.emplace_back();
  }
  return reaches;
}

/// Of the machine's worst GPU or pair, where several must meet the line.
std::optional<Reach> reach_of(const Term& term, const Result& result, GpuRule rule) {
  std::vector<std::optional<Reach>> reaches;
  const bool is_of_machine = term.is_metric() && !term.is_of_device();
  if (is_of_machine && result.metric(term.spec.id) == nullptr) reaches = reaches_of_places(term, result);
  if (reaches.empty()) {
    for (const auto& place : places_of_line(term, result, rule)) reaches.push_back(reach_at(term, result, place));
  }
  const auto worse = [&](double a, double b) {
    return term.spec.better == Better::lower ? std::max(a, b) : std::min(a, b);
  };
  std::optional<Reach> all;
  for (const auto& one : reaches) {
    if (!one) return {};
    if (!all) all = one;
    all = {&result, worse(all->value, one->value), worse(all->worst, one->worst), worse(all->best, one->best)};
  }
  return all;
}

/// To so many significant digits in the unit that it would be printed in.
std::string rounded(double value, const std::string& base_unit, int digits, bool upward) {
  const double factor = printed_scale(value, base_unit).factor;
  const double step = factor * std::pow(10, std::floor(std::log10(value / factor)) + 1 - digits);
  const double steps = upward ? std::ceil(value / step - 1e-9) : std::floor(value / step + 1e-9);
  return format_bound(steps * step, base_unit);
}

std::string spec_entry(const std::string& id, const std::string& value, const std::string& comment) {
  const std::string setting = fmt::format("{} = {}", toml_text(id), value);
  return comment.empty() ? setting + "\n" : fmt::format("{:<44} # {}\n", setting, comment);
}

struct Line {
  const Term* term;
  Reach weakest;
  /// The bad machines that fall clearly short of the weakest good one, the best first.
  std::vector<Reach> beaten{};

  bool lower_is_better() const { return term->spec.better == Better::lower; }
  /// Above 1 where `a` is better.
  double lead(double a, double b) const { return lower_is_better() ? b / a : a / b; }
  std::string show(double value) const { return format_quantity(value, display_unit(term->spec)); }

  std::string bound(double margin) const {
    const std::string base_unit = display_unit(term->spec);
    if (term->is(FactType::count) || (!term->is_metric() && base_unit == unit::transfers))
      return format_bound(weakest.worst, base_unit);
    if (term->is(FactType::quantity)) return rounded(weakest.worst, base_unit, 4, false);
    if (beaten.empty())
      return rounded(weakest.worst * (lower_is_better() ? 1 + margin : 1 - margin), base_unit, 2,
                     lower_is_better());
    // The roundest figure in the middle half of the gap.
    const double middle = std::sqrt(weakest.worst * beaten.front().best);
    for (int digits = 1;; ++digits) {
      for (const bool upward : {lower_is_better(), !lower_is_better()}) {
        std::string text = rounded(middle, base_unit, digits, upward);
        if (digits == 6 || std::abs(std::log(parse_quantity(text, base_unit) / middle)) <=
                               std::log(lead(weakest.worst, beaten.front().best)) / 4)
          return text;
      }
    }
  }
};

class Drafter {
 public:
  Drafter(const DraftRequest& request, const Vocabulary& vocabulary) : request_(request), vocabulary_(vocabulary) {}

  Draft draft() {
    for (const auto& id : chosen_ids()) add(vocabulary_.at(id), !request_.metrics.empty());
    if (lines_.empty() && named_.empty() && request_.metrics.empty()) {
      for (const auto& metric : request_.good.front().metrics) add(vocabulary_.at(metric.id), false);
    }
    for (const auto& bad : request_.bad) separate(bad);
    if (lines_.empty() && named_.empty())
      throw BadInput("these results have no figure in common; measure the same topics on every machine");
    for (const auto& result : request_.good) {
      if (result.finding("machine.noisy") != nullptr)
        remarks_.push_back(result.name + " was disturbed while it was measured, so the bounds may be too lax.");
    }
    Spec spec = parse_spec(text(), "the new spec", vocabulary_);
    for (const auto& result : request_.good) require_pass(spec, result);
    if (!request_.bad.empty()) mark_lines(spec);
    for (const auto& result : request_.good) add_examples(spec, result);
    return {text(examples_as_toml(spec)), remarks_};
  }

 private:
  static void require_pass(const Spec& spec, const Result& good) {
    for (const auto& line : check_spec(spec, good).lines) {
      if (line.verdict == Verdict::pass) continue;
      const bool misses_a_card = spec.gpus == GpuRule::every && line.verdict == Verdict::not_measured;
      if (misses_a_card)
        throw BadInput("--every-gpu: {} has a graphics card that was not measured; measure all its cards",
                       good.name);
      throw Error("{} would not pass the new spec", good.name);
    }
  }

  /// By what `check` will say, since a bound that is set by the margin may keep a machine out too.
  void mark_lines(const Spec& spec) {
    std::map<std::string, std::vector<std::string>> kept_out;
    for (const auto& bad : request_.bad) {
      const Check check = check_spec(spec, bad);
      for (const auto& line : check.lines) {
        if (line.verdict == Verdict::fail)
          kept_out[line.requirement.term.spec.id].push_back(shortened(line.measured, 60) + " on " +
                                                            shortened(bad.name, 60));
      }
      if (check.verdict() == Verdict::fail) continue;
      Spec for_every_gpu = spec;
      for_every_gpu.gpus = GpuRule::every;
      const bool has_weak_card = check_spec(for_every_gpu, bad).verdict() == Verdict::fail;
      remarks_.push_back(
          fmt::format("This spec will not keep {} out: its verdict is {}.{}", bad.name, name_of(check.verdict()),
                      has_weak_card ? " Some of its GPUs fall short, which --every-gpu would count." : ""));
    }
    std::vector<std::string> idle;
    for (const auto& line : spec.lines) {
      const std::string& id = line.term.spec.id;
      if (!kept_out.contains(id)) idle.push_back(id);
      marks_[id] =
          kept_out.contains(id) ? printable("keeps out " + first_few(kept_out.at(id), 2)) : "separates nothing";
    }
    if (idle.empty()) return;
    if (kept_out.empty()) {
      remarks_.emplace_back("No line separates the good machines from the bad.");
      return;
    }
    remarks_.push_back(fmt::format(
        "The bad machines fail {} of {}. The others separate nothing, and only describe the good machines: {}. "
        "Remove those that the product does not need.",
        kept_out.size(), counted(spec.lines.size(), "line"), first_few(idle, 12)));
  }

  std::vector<std::string> chosen_ids() const {
    if (request_.metrics.empty()) return vocabulary_.spec_headlines();
    std::vector<std::string> ids;
    for (const auto& wish : request_.metrics) {
      const std::size_t before = ids.size();
      for (const Term* term : vocabulary_.terms_under(wish)) {
        if (line_for(*term)) ids.push_back(term->spec.id);
      }
      if (ids.size() == before) ids.push_back(wish);
    }
    return ids;
  }

  std::optional<Line> line_for(const Term& term) const {
    if (!is_number(term)) return {};
    std::optional<Line> line;
    for (const auto& result : request_.good) {
      const auto reach = reach_of(term, result, request_.gpus);
      if (!reach) return {};
      if (!line || line->lead(line->weakest.worst, reach->worst) > 1) line = Line{&term, *reach};
    }
    for (const auto& result : request_.bad) {
      const auto reach = reach_of(term, result, request_.gpus);
      if (reach && line->lead(line->weakest.worst, reach->best) > (term.is(FactType::count) ? 1 : 1 + least_gap))
        line->beaten.push_back(*reach);
    }
    std::stable_sort(line->beaten.begin(), line->beaten.end(),
                     [&](const Reach& a, const Reach& b) { return line->lead(a.best, b.best) > 1; });
    return line;
  }

  void add(const Term& term, bool insist) {
    if (named_.contains(term.spec.id) ||
        std::any_of(lines_.begin(), lines_.end(), [&](const Line& line) { return line.term == &term; }))
      return;
    if (const auto line = line_for(term)) return lines_.push_back(*line);
    std::vector<std::string> lacking;
    for (const auto& result : request_.good) {
      const auto places = places_of_line(term, result, request_.gpus);
      const auto has_it = [&](const Place& place) {
        return result.fact(term.fact_id(), place) != nullptr || result.metric(term.spec.id, place) != nullptr;
      };
      const bool is_everywhere = !places.empty() && std::all_of(places.begin(), places.end(), has_it);
      if (is_number(term) ? !reach_of(term, result, request_.gpus) : !is_everywhere) lacking.push_back(result.name);
    }
    if (lacking.empty() && insist) {
      named_[term.spec.id] = common_value(term);
    } else if (insist) {
      throw BadInput("--metrics: {} has no sound figure for {}; measure it there, or leave it out",
                     first_few(lacking, 3), term.spec.id);
    } else if (!lacking.empty() && lacking.size() < request_.good.size()) {
      remarks_.push_back(
          fmt::format("{} is left out: {} has no sound figure for it.", term.spec.id, first_few(lacking, 3)));
    }
  }

  /// At each place of each good machine.
  std::vector<std::string> texts_of(const Term& term) const {
    std::vector<std::string> texts;
    for (const auto& result : request_.good) {
      for (const auto& place : places_of_line(term, result, request_.gpus)) {
        const Metric* metric = result.metric(term.spec.id, place);
        const bool has_unit = metric != nullptr && !usual_symbol(metric->unit).empty();
        texts.push_back(trim(metric != nullptr
                                 ? fmt::format("{:.0f} {}", metric->figure.value, has_unit ? metric->unit : "")
                                 : result.fact_text(term.fact_id(), place)));
      }
    }
    return texts;
  }

  /// In TOML: the oldest version, the features that all have, or every text that occurs.
  std::string common_value(const Term& term) const {
    const auto texts = texts_of(term);
    std::vector<std::string> values = texts;
    if (term.is(FactType::list)) {
      values = split(texts.front(), ',');
      for (const auto& own : texts)
        std::erase_if(values, [have = split(own, ',')](const std::string& name) { return !contains(have, name); });
    }
    sort_and_dedupe(values);
    if (term.is(FactType::version)) {
      const auto oldest = *std::min_element(values.begin(), values.end(), [](const auto& a, const auto& b) {
        return version_numbers(a) < version_numbers(b);
      });
      return toml_text(">= " + oldest.substr(0, oldest.find_first_not_of("0123456789.")));
    }
    if (term.is_metric() || term.is(FactType::flag)) {
      if (values.size() > 1)
        throw BadInput("--metrics: the machines differ in {}, where neither way is better; leave it out",
                       term.spec.id);
      if (term.is_metric()) return toml_text("== " + values.front());
      return values.front() == "yes" ? "true" : "false";
    }
    std::transform(values.begin(), values.end(), values.begin(), toml_text);
    return "[" + join(values, values.size() > 8 ? ",\n  " : ", ") + "]";
  }

  void require_instruction_set(const std::string& name) {
    if (!contains(instruction_sets_, toml_text(name))) instruction_sets_.push_back(toml_text(name));
    named_["cpu.features"] = "[" + join(instruction_sets_, ", ") + "]";
  }

  void separate(const Result& bad) {
    const auto beats = [&](const Line& line) {
      return std::find_if(line.beaten.begin(), line.beaten.end(),
                          [&](const Reach& reach) { return reach.machine == &bad; });
    };
    const auto separates = [&](const Line& line) { return beats(line) != line.beaten.end(); };
    std::vector<Line> found;
    for (const auto& [id, term] : vocabulary_.terms()) {
      // Free space and the like tell nothing of the hardware.
      if (!term.is_metric() && term.fact->lifespan >= Lifespan::run) continue;
      if (const auto line = line_for(term); line && separates(*line)) found.push_back(*line);
    }
    std::stable_sort(found.begin(), found.end(), [&](const Line& a, const Line& b) {
      return a.lead(a.weakest.worst, beats(a)->best) > b.lead(b.weakest.worst, beats(b)->best);
    });
    std::vector<std::string> texts;
    for (const auto& line : found)
      texts.push_back(fmt::format("{} ({} against {})", line.term->spec.id, line.show(beats(line)->value),
                                  line.show(line.weakest.value)));
    const bool lacks_gpu =
        bad.fact_number("gpu.count") == 0 &&
        std::any_of(lines_.begin(), lines_.end(), [](const Line& line) { return line.term->is_of_device(); });
    if (lacks_gpu) texts.insert(texts.begin(), "its lack of a GPU");
    const auto lacked = instruction_sets_lacked_by(bad, request_.good);
    if (!lacked.empty()) texts.insert(texts.begin(), "its lack of " + listed(lacked));
    // The others mostly come with the oldest, and to ask for them all would turn away CPUs that may do.
    const bool adds_set = !lacked.empty() && request_.metrics.empty();
    if (adds_set) require_instruction_set(lacked.front());
    if (texts.empty())
      return remarks_.push_back(fmt::format("No metric separates {} from the good machines by over {}.", bad.name,
                                            format_percent(least_gap)));
    remarks_.push_back(fmt::format("What separates {} from the good machines: {}.", bad.name, first_few(texts, 8)));
    if (lacks_gpu || adds_set || std::any_of(lines_.begin(), lines_.end(), separates)) return;
    if (request_.metrics.empty()) lines_.push_back(found.front());
  }

  std::string entry(const std::string& id, const std::string& value, const std::string& comment) const {
    std::vector<std::string> comments{comment, marks_.contains(id) ? marks_.at(id) : ""};
    std::erase(comments, "");
    return spec_entry(id, value, join(comments, "; "));
  }

  /// Then the bounds allow for them already.
  bool rests_on_base_pages() const {
    return std::ranges::any_of(lines_, [&](const Line& line) {
      return std::ranges::any_of(request_.good, [&](const Result& result) {
        const Metric* metric = result.metric(line.term->spec.id);
        return metric != nullptr && suffers_from_base_pages(*metric, line.term->spec);
      });
    });
  }

  /// The requirements come last, so that a line which is appended joins them.
  std::string text(const std::string& examples = {}) const {
    std::vector<std::string> names;
    for (const auto& result : request_.good) names.push_back(result.name);
    std::string text = fmt::format(
        "# Met by {}. Measured bounds are the weakest machine's, less {:g}%.\n# Check a machine with `hwlimits "
        "check`.\nformat_version = {}\nname = {}\n{}{}{}\n[require]\n",
        printable(first_few(names, 5)).substr(0, 500), 100 * request_.margin, spec_format_version,
        toml_text(request_.name), request_.gpus == GpuRule::every ? "gpus = \"every\"\n" : "",
        rests_on_base_pages() ? "pages = \"base\"\n" : "", examples.empty() ? "" : "\n" + examples);
    for (const auto& line : lines_) {
      const MetricSpec& about = line.term->spec;
      const std::string bound = (line.lower_is_better() ? "<= " : ">= ") + line.bound(request_.margin);
      const std::string origin =
          fmt::format("{}{} on {}", about.label.empty() ? "" : about.label + ": ", line.show(line.weakest.value),
                      shortened(line.weakest.machine->name, 100));
      text += entry(about.id, toml_text(bound), printable(origin));
    }
    for (const auto& [id, value] : named_) text += entry(id, value, "");
    return valid_utf8(text);
  }

  const DraftRequest& request_;
  const Vocabulary& vocabulary_;
  std::vector<Line> lines_;
  std::map<std::string, std::string> named_;
  std::vector<std::string> instruction_sets_;
  /// By line: which bad machines it keeps out.
  std::map<std::string, std::string> marks_;
  std::vector<std::string> remarks_;
};

}  // namespace

Draft draft_spec(const DraftRequest& request, const Vocabulary& vocabulary) {
  return Drafter(request, vocabulary).draft();
}

Draft draft_spec(const std::string& name, const profiling::Profile& profile, double slowdown,
                 const Vocabulary& vocabulary) {
  const profiling::Recording& run = profile.runs.back();
  std::string lines;
  bool rests_on_base_pages = false;
  Draft draft;
  for (const auto& need : needs_of(profile, slowdown)) {
    const Term& term = vocabulary.at(need.id);
    const std::string level = term.is(FactType::count)
                                  ? format_bound(need.level, display_unit(term.spec))
                                  : rounded(need.level, display_unit(term.spec), 3, need.is_upper_limit);
    lines += spec_entry(need.id, toml_text((need.is_upper_limit ? "<= " : ">= ") + level), need.reason);
    const Metric* metric = profile.machine.metric(need.id);
    rests_on_base_pages = rests_on_base_pages || (metric != nullptr && suffers_from_base_pages(*metric, term.spec));
    if (need.id == "cpu.clock")
      draft.remarks.emplace_back("The clock is that of a core like the profiled one. An older design needs more.");
  }
  if (lines.empty()) throw BadInput("the program only waits, so its time depends on no figure of the machine");
  if (run.exit_status != 0 || run.is_partial)
    draft.remarks.emplace_back(
        "The profiled run failed or was interrupted, so it may not stand for the whole job.");
  draft.toml = valid_utf8(fmt::format(
      "# Keeps {} within {:g} times the {} that it took on {}.\n# Check a machine with `hwlimits check`.\n"
      "format_version = {}\nname = {}\n{}\n[require]\n{}",
      shortened(printable(profile.command.front()), 100), slowdown,
      format_quantity(run.total().seconds, unit::seconds), shortened(printable(profile.machine.name), 100),
      spec_format_version, toml_text(name), rests_on_base_pages ? "pages = \"base\"\n" : "", lines));
  return draft;
}

}  // namespace hwlimits
