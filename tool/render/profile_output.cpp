#include "render/outputs.hpp"

#include <fmt/format.h>

#include "judge/profile/scaling.hpp"
#include "render/figure_text.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace hwlimits::profiling {
namespace {

std::string duration_text(double seconds) { return seconds < 1e-6 ? "0" : format_quantity(seconds, unit::seconds); }

std::string use_value_text(const Use& use) {
  if (use.unit == unit::number) return fmt::format("{:.2f}", use.value);
  if (use.unit == unit::seconds) return duration_text(use.value);
  return use.value < 0.5 ? "0" : format_quantity(use.value, use.unit);
}

std::string use_share_text(const Use& use) {
  if (!use.share) return "-";
  const std::string share = *use.share < 0.001 ? "0%" : share_text(*use.share);
  return use.is_upper_bound ? "at most " + share : share;
}

std::string gain_text(std::optional<double> gain) { return gain ? fmt::format("{:.2f}", *gain) : "-"; }

std::string heading_of(const Profile& profile) {
  const Recording& run = profile.runs.back();
  const std::string threads = run.thread_count > 0 ? " with " + counted(run.thread_count, "thread") : "";
  return fmt::format("{}{}: {}{}, exit status {}", shortened(printable(shell_line(profile.command)), 60),
                     profile.arguments_left_out > 0 ? " …" : "", duration_text(run.total().seconds), threads,
                     run.exit_status);
}

Table uses_table(const Diagnosis& diagnosis) {
  Table table{{"", "used", "share", "of"}};
  for (const auto& use : diagnosis.uses) {
    // Loading a program reads a little.
    const bool is_trifle = use.resource == Resource::disk && use.value < (use.unit == unit::rate ? 100 : 1e6);
    if (!is_trifle && !use.is_trifle()) table.add({use.label, use_value_text(use), use_share_text(use), use.whole});
  }
  return table;
}

Table scaling_table(const Scaling& scaling) {
  Table table{{"threads", "time", "speed-up", "range", "busy CPUs", "RAM gains", "page faults gain"}};
  for (const auto& point : scaling.points) {
    table.add({std::to_string(point.threads), duration_text(point.seconds), gain_text(point.speedup),
               point.range ? fmt::format("{:.2f} to {:.2f}", point.range->first, point.range->second) : "-",
               gain_text(point.busy_cpus), gain_text(point.ram_speedup), gain_text(point.fault_speedup)});
  }
  return table;
}

std::string width_text(const HotFunction& function) {
  if (function.precision_bits == 0) return "";
  return function.vector_bits == 0 ? "scalar" : fmt::format("{}-bit", function.vector_bits);
}

std::string short_line(const std::string& line) {
  const auto colon = std::min(line.rfind(':'), line.size());
  return printable(shortened(line.substr(0, colon), 14) + line.substr(colon));
}

Table functions_table(const std::vector<HotFunction>& functions, std::size_t most, bool is_numbered) {
  const auto estimate = [](std::optional<double> rate) { return rate ? fmt::format("~{:.3g}", *rate / 1e9) : ""; };
  std::vector<std::vector<std::string>> rows{
      {"function", "time", "bound", "line", "vectors", "GFLOP/s", "RAM GB/s"}};
  for (const auto& function : functions) {
    if (rows.size() > most || (!is_numbered && function.share < 0.025)) break;
    const std::string number = is_numbered ? fmt::format("{}. ", rows.size()) : "";
    rows.push_back({number + shortened(short_function_name(function.name), is_numbered ? 48 : 28),
                    format_percent(function.share), bound_name(function.bound), short_line(function.line),
                    width_text(function), estimate(function.flop_rate), estimate(function.ram_rate)});
  }
  for (std::size_t column = rows[0].size(); column-- > 3;) {
    if (std::any_of(rows.begin() + 1, rows.end(), [&](const auto& row) { return !row[column].empty(); })) continue;
    for (auto& row : rows) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
  }
  Table table{{rows[0].begin(), rows[0].end()}};
  table.key_columns = 1;
  for (std::size_t place = 1; place < rows.size(); ++place) table.add({rows[place].begin(), rows[place].end()});
  return table;
}

/// Of many, those that work most and least.
Table ranks_table(std::vector<Rank> ranks, std::size_t most) {
  std::ranges::stable_sort(ranks, std::greater{}, &Rank::working_seconds);
  const auto half = static_cast<std::ptrdiff_t>(most / 2);
  if (ranks.size() > most) ranks.erase(ranks.begin() + half, ranks.end() - half);
  Table table{{"MPI rank", "works", "spins"}};
  for (const Rank& rank : ranks)
    table.add(
        {std::to_string(rank.number), duration_text(rank.working_seconds), duration_text(rank.spinning_seconds)});
  return table;
}

Table threads_table(const Recording& run, std::size_t most) {
  Table table{{"busiest threads", "id", "user", "system", "without a CPU"}};
  for (const auto& thread : run.threads) {
    if (table.rows.size() >= most || thread.cpu_seconds() == 0) break;
    table.add({thread.name, std::to_string(thread.id), duration_text(thread.user_seconds),
               duration_text(thread.system_seconds), duration_text(thread.queued_seconds)});
  }
  return table;
}

std::string totals_text(const Recording& run) {
  const Interval total = run.total();
  std::string text = fmt::format("CPU time: {} user, {} system.", duration_text(total[key::user_seconds]),
                                 duration_text(total[key::system_seconds]));
  if (const auto brisk = instructions_a_cycle(total)) text += fmt::format(" {:.2f} instructions a cycle.", *brisk);
  if (run.peak_resident_bytes > 0)
    text += fmt::format(" Peak memory: {}.", format_quantity(run.peak_resident_bytes, unit::bytes));
  return text + fmt::format(" Watching took {} of CPU time.", duration_text(run.watching_seconds));
}

std::string widths_text(const Interval& total) {
  std::vector<std::string> parts;
  for (const auto& [name, flops] : total.counts) {
    const auto words = split(name, '.');
    if (words.size() != 3 || words[0] != key::flops || !(flops > 0.005 * total[key::flops])) continue;
    parts.push_back(fmt::format("{} {} {}", format_percent(flops / total[key::flops]),
                                words[2] == "scalar" ? "scalar" : words[2] + "-bit",
                                replaced(words[1], "fp", "FP")));
  }
  return parts.empty() ? "" : fmt::format("Arithmetic: {}.", join(parts, ", "));
}

}  // namespace

Document profile_document(const Profile& profile, bool is_page) {
  const Recording& run = profile.runs.back();
  const Diagnosis diagnosis = diagnose(profile.machine, run);
  const auto scaling = explain_scaling(profile);
  Document document{heading_of(profile)};
  const auto add_answer = [&](const std::string& lead, const auto& answer) {
    document.add(Paragraph{.text = answer.finding + " " + answer.remedy, .lead = lead});
  };
  const auto add_answers = [&] {
    add_answer(fmt::format("Bound: {}", bound_name(diagnosis.bound)), diagnosis.answer);
    if (!scaling) return;
    if (!is_page) document.add(scaling_table(*scaling));
    add_answer("Limit on scaling: " + scaling->cause, scaling->answer);
    if (is_page) document.add({"Scaling"}, scaling_table(*scaling));
  };
  if (is_page) add_answers();
  document.add({is_page ? "What it used" : ""}, uses_table(diagnosis));
  document.add(functions_table(diagnosis.functions, is_page ? most_functions_on_a_page : 5, is_page));
  if (std::ranges::any_of(diagnosis.functions,
                          [](const HotFunction& one) { return one.flop_rate || one.ram_rate; }))
    document.say("Rates with ~ are estimates from the samples, for one core.");
  const Table threads =
      run.ranks.size() > 1 ? ranks_table(run.ranks, is_page ? 64 : 4) : threads_table(run, is_page ? 16 : 4);
  if (threads.rows.size() > 1) document.add(threads);
  document.say(trim(totals_text(run) + " " + widths_text(run.total())));
  std::vector<std::string> notes = diagnosis.notes;
  if (scaling) append(notes, scaling->notes);
  append(notes, profile.remarks);
  document.list("", notes);
  if (!is_page) add_answers();
  return document;
}

}  // namespace hwlimits::profiling
