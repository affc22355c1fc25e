// A spec against a result.
#pragma once

#include "judge/spec/spec.hpp"
#include "judge/verdict.hpp"
#include "result/result.hpp"

namespace hwlimits {

/// What a GPU's line has measured on a machine without one.
inline constexpr const char* no_gpu = "no GPU";

/// Why a line is INCONCLUSIVE.
enum class Doubt { near_the_bound, disturbance, base_pages, of_the_figure };

struct LineCheck {
  Requirement requirement;
  Place on = host;
  Verdict verdict = Verdict::not_measured;
  /// As people read it; empty when there is nothing to show.
  std::string measured{};
  std::optional<Figure> figure{};
  /// For a line that did not pass: the likely cause, and what to do. For one that did: the other GPUs that fail it.
  std::string advice{};
  /// Where every GPU or pair must meet the line, `on` is the worst of so many places.
  std::size_t places = 1;
  /// Those of them that share its verdict. Where one GPU has passed the line, these are the GPUs that fail it.
  std::vector<Place> missed_on{};
  Doubt doubt = Doubt::near_the_bound;
};

struct Check {
  std::vector<LineCheck> lines;
  /// The GPU that came nearest to meeting all the GPU lines, or every GPU where each must.
  std::vector<Place> devices{};

  /// Of the required lines.
  Verdict verdict() const;
};

/// With `devices`, which are distinct, no other GPU counts.
Check check_spec(const Spec& spec, const Result& result, const std::vector<Place>& devices = {});

/// Where the machine passes, its CPU and the cards that were judged become examples in the spec.
void add_examples(Spec& spec, const Result& result);

/// False for a line that asks for less of something, such as an older driver.
bool has_remedy(const Requirement& line);
/// The messages of the findings that name the cause outright.
std::vector<std::string> found_causes(const Remedy& remedy, const Result& result, const Place& place);
/// Why a machine probably falls short of a line, and what would mend it.
std::string remedy_for(const Requirement& line, const Result& result, const Place& place);

/// Its GPUs, or else the host where an imported log gives a card's figures there, since it names no card.
std::vector<Place> gpus_to_judge(const Result& result);

// A spec's bounds are usually taken on huge pages, which Windows gives to few, and Linux not always.

bool suffers_from_base_pages(const Metric& metric, const MetricSpec& spec);

/// The best that a figure of `value` could have been on huge pages.
double best_on_huge_pages(double value, const Metric& metric, const MetricSpec& spec);

// One line of a spec at one place.

LineCheck check_line(const Requirement& line, const Result& result, const Place& place);
/// For a figure of the result that is already at hand.
LineCheck check_figure(const Requirement& line, const Metric& metric, const Result& result);

/// What somebody who only wants to run the vendor's program should buy or change. Empty for a line that passed.
std::string customer_advice(const LineCheck& line, const Result& result);

/// For a failed line on the PCIe link or on copies across it: the least link that would meet the line, and how to
/// get it. Empty where the result does not show what the link has to do with it.
std::string link_advice(const Requirement& line, const Result& result, const Place& place);

}  // namespace hwlimits
