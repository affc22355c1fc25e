// Names the cause of each step in an MPI latency curve, from the control experiments recorded beside it.
#include <cmath>

#include "analysis/steps.hpp"
#include "judge/rules/examination.hpp"

namespace hwlimits {
namespace {

struct Explanation {
  const char* cause;
  std::string text;
};

/// Sizes near a power of two differ in their last digits, which three would hide.
std::string size_text(double size) {
  const std::string rounded = format_quantity(size, unit::bytes);
  return size < MiB && parse_quantity(rounded, unit::bytes) != size ? fmt::format("{:.0f} B", size) : rounded;
}

/// Whether a control shows less than half of the step, on a log scale.
bool removed_by(std::optional<double> control, double ratio) {
  return control && *control > 0 && std::log(*control) / std::log(ratio) < 0.5;
}

Explanation explain_eager_limit(const Fields& seen, const std::string& change, double ratio) {
  const std::string setting = text_in(seen, "setting");
  return {"eager_limit",
          fmt::format("From {} a send waits for its receive: the eager limit{}. Post receives early, or raise {}.",
                      size_text(*number_in(seen, "size")),
                      ratio > 1.1 ? ", where a message goes " + change : ", which the curve hardly shows",
                      setting.empty() ? "the library's eager threshold"
                                      : fmt::format("{} (now {})", setting, text_in(seen, "setting_value")))};
}

Explanation explain_slump(const Fields& seen, const Curve& step, double ratio) {
  const auto rate = [](const Point& point) {
    return format_quantity(point.x / point.figure.value, unit::bandwidth);
  };
  const std::string fall = fmt::format("Around {} the ping-pong rate falls gradually from {} to {}",
                                       format_quantity(*number_in(seen, "size"), unit::bytes),
                                       rate(step.points.front()), rate(step.points.back()));
  if (!removed_by(number_in(seen, "rotating_ratio"), ratio))
    return {"unexplained", fall + ", and the caches do not explain it. Plan with the lower rate."};
  return {"cache", fall + ", as the messages outgrow a cache. Send pieces while they are still in it."};
}

Explanation explain(const Curve& step) {
  const Fields& seen = step.conditions;
  const double ratio = *number_in(seen, "ratio");
  const std::string change =
      fmt::format("from {} to {}", format_quantity(step.points.front().figure.value, unit::seconds),
                  format_quantity(step.points.back().figure.value, unit::seconds));
  if (seen.contains("starts_waiting")) return explain_eager_limit(seen, change, ratio);
  if (seen.contains("gradual")) return explain_slump(seen, step, ratio);
  if (seen.contains("unconfirmed")) {
    return {"unexplained",
            fmt::format("Between {} and {} a message goes {}, but two searches found no sharp step there.",
                        size_text(step.points.front().x), size_text(step.points.back().x), change)};
  }
  const std::string jump = fmt::format("At {} a message goes {}", size_text(*number_in(seen, "size")), change);
  if (removed_by(number_in(seen, "reused_ratio"), ratio)) {
    const double below = number_in(seen, "faults_below").value_or(0);
    const double above = number_in(seen, "faults_above").value_or(0);
    if (ratio < 1 || above < 2 * below + 1)
      return {
          "unexplained",
          jump +
              " when each is received into a new buffer, though page faults do not explain it. Reuse the buffer."};
    return {"allocation", fmt::format("{} when each is received into a new buffer: malloc now maps fresh pages "
                                      "({:.0f} page faults a message, against {:.0f}). Reuse the buffer.",
                                      jump, above, below)};
  }
  // A message through shared memory is copied twice, so a quarter of the step in one copy would be half of it.
  if (number_in(seen, "copy_share").value_or(1) < 0.25) {
    return {"protocol",
            fmt::format("{}, and a plain copy does not, so the library switches protocol there. {}", jump,
                        ratio > 1 ? "Stay below that size, or tune the transport."
                                  : "Pad messages, or tune the transport.")};
  }
  return {
      "unexplained",
      jump + ". A plain copy steps there too, so look at memcpy's thresholds (GLIBC_TUNABLES) rather than MPI's."};
}

/// An imported curve comes without experiments, so its steps can be placed but not explained.
void judge_imported(Examination& exam, const Curve& curve) {
  for (const auto& jump : find_jumps(curve.points)) {
    exam.note(
        curve.on, "mpi.step",
        fmt::format("Between {} and {} a message takes {:.1f} times what its size explains. A log cannot show why; "
                    "run `hwlimits run mpi` there.",
                    size_text(jump.below), size_text(jump.above), jump.ratio),
        {{"size", jump.above}, {"below", jump.below}, {"ratio", jump.ratio}, {"cause", "unexplained"}});
  }
}

}  // namespace

void judge_mpi_steps(Examination& exam) {
  std::multimap<double, const Curve*> steps;
  for (const auto& curve : exam.result.curves) {
    if (curve.id == "mpi.latency" && curve.conditions.contains("imported_from")) judge_imported(exam, curve);
    const auto size = number_in(curve.conditions, "size");
    const bool is_whole = curve.points.size() == 2 && size && number_in(curve.conditions, "ratio");
    if (curve.id.is_member_of("mpi.step.") && is_whole) steps.emplace(*size, &curve);
  }
  for (const auto& [size, step] : steps) {
    const Explanation explanation = explain(*step);
    Fields evidence = step->conditions;
    evidence.insert(
        {{"cause", explanation.cause}, {"below", step->points.front().x}, {"above", step->points.back().x}});
    exam.note(step->on, "mpi.step", explanation.text, evidence);
  }
}

}  // namespace hwlimits
