#include <algorithm>

#include "analysis/time_series.hpp"
#include "render/figure_text.hpp"
#include "render/outputs.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

std::string checked_quantity(double value, const Assessment& check) {
  return check.unit == unit::number ? fmt::format("{:.0f}", value) : format_quantity(value, check.unit);
}

std::string found_text(const Assessment& check) {
  if (!check.value) return {};
  const auto number = check.value->number();
  return number ? checked_quantity(*number, check) : check.value->text();
}

std::string expected_text(const Assessment& check) {
  const std::string low = checked_quantity(check.expected_low.value_or(0), check);
  const std::string high = checked_quantity(check.expected_high.value_or(0), check);
  if (check.expected_low && check.expected_high) return low == high ? low : low + " to " + high;
  if (check.expected_low) return "at least " + low;
  if (!check.expected_high) return {};
  return check.expected_high == 0 ? "none" : "at most " + high;
}

/// A check that several cards or ports pass alike, or that is not judged for one reason, is one row.
std::vector<std::vector<const Assessment*>> like_checks(const Health& health) {
  std::vector<std::vector<const Assessment*>> groups;
  std::map<std::string, std::size_t> indices;
  for (const auto& check : health.checks) {
    const bool may_join = !is_amiss(check.verdict) && check.on != host;
    const std::string key =
        fmt::format("{} {} {}", check.id, may_join ? "" : check.on.text(),
                    check.verdict == Verdict::not_judged ? check.basis : name_of(check.verdict));
    const auto [index, is_new] = indices.try_emplace(key, groups.size());
    (is_new ? groups.emplace_back() : groups[index->second]).push_back(&check);
  }
  return groups;
}

/// The scale runs from zero to the highest point, so that noise stays flat and a real fall shows.
std::string sparkline_of(const std::vector<double>& values) {
  constexpr std::array bars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const std::size_t columns = std::min<std::size_t>(20, values.size());
  std::vector<double> means(columns);
  for (std::size_t column = 0; column < columns; ++column) {
    const std::size_t first = column * values.size() / columns;
    const std::size_t end = (column + 1) * values.size() / columns;
    for (std::size_t i = first; i < end; ++i)
      means[column] += std::max(values[i], 0.0) / static_cast<double>(end - first);
  }
  const double top = std::ranges::max(means);
  std::string line;
  for (const double mean : means)
    line += bars.at(top > 0 && std::isfinite(top) ? std::lround(7 * (mean / top)) : 0);
  return line;
}

List problem_list(const Health& health) {
  List items;
  for (const auto& check : health.checks) {
    if (is_amiss(check.verdict)) items.push_back({said_of(check.on, check.message()), check.verdict});
  }
  return items;
}

/// Every key is always there, with null for a value or a bound that the check lacks.
Json health_check_json(const std::string& name, const Assessment& check) {
  const auto bound = [](const std::optional<double>& number) { return number ? Json(*number) : Json(); };
  const std::string base_unit =
      check.unit == unit::share ? unit::number : replaced(check.unit, unit::transfers, unit::rate);
  return {{"id", check.id},
          {"on", check.on},
          {"result", name},
          {"label", check.label},
          {"verdict", name_of(check.verdict)},
          {"value", check.value ? json_of(*check.value) : Json()},
          {"unit", base_unit},
          {"expected_low", bound(check.expected_low)},
          {"expected_high", bound(check.expected_high)},
          {"basis", check.basis},
          {"problem", check.problem},
          {"advice", check.advice}};
}

}  // namespace

Table burn_table(const Result& result) {
  const auto seconds = result.fact_number("burn.seconds");
  Table table{{"Burn-in of " + format_quantity(seconds.value_or(0), unit::seconds), "first", "over time", "last"}};
  for (const auto& curve : result.curves) {
    if (!seconds || curve.points.empty()) continue;
    const auto values = values_of(curve.points);
    table.add({"  " + curve.label + (curve.on == host ? "" : ", " + curve.on.text()),
               format_quantity(values.front(), curve.unit), sparkline_of(values),
               format_quantity(values.back(), curve.unit)});
  }
  return table;
}

void add_checks(Document& document, const Health& health, bool is_page) {
  Table table{{"Check", "Found", "Passes", is_page ? "Verdict" : ""}};
  Reasons unjudged;
  for (const auto& checks : like_checks(health)) {
    // The bound and the basis are those of the lowest value.
    const auto [least, most] = std::ranges::minmax(checks, std::less{}, &Assessment::value);
    std::string label = least->label;
    if (least->on != host) {
      const char* kind = least->on.kind() == Place::Kind::port ? "port" : "card";
      label += (least->verdict == Verdict::not_judged ? " on " : ", ") +
               (checks.size() > 1 ? counted(checks.size(), kind) : least->on.text());
    }
    std::string found = found_text(*least);
    if (found != found_text(*most)) found += " to " + found_text(*most);
    const auto has_its_basis = [basis = least->basis](const Assessment* check) { return check->basis == basis; };
    const std::string basis =
        std::ranges::all_of(checks, has_its_basis) ? least->basis : said_of(least->on, least->basis);
    if (least->verdict == Verdict::not_judged) {
      unjudged.add(found.empty() ? label : fmt::format("{} ({})", label, found), basis);
    } else {
      table.add({label, found, expected_text(*least), {name_of(least->verdict), {}, least->verdict}},
                is_amiss(least->verdict) || least->is_measured ? basis : "");
    }
  }
  if (!is_page) {
    std::rotate(table.header.begin(), table.header.end() - 1, table.header.end());
    for (auto& row : table.rows) std::rotate(row.cells.begin(), row.cells.end() - 1, row.cells.end());
  }
  document.add(table);
  document.add({"Not judged", 3}, unjudged.list());
}

Verdict verdict_of(const std::vector<ExaminedMachine>& machines) {
  return verdict_over(machines, [](const ExaminedMachine& machine) { return machine.health.verdict; });
}

Document health_document(const ExaminedMachine& machine) {
  const auto& [result, health] = machine;
  Document document{.about = {dotted({result.name, hardware_text(result)})},
                    .answer = {{health.verdict, health.line()}}};
  document.add({"Findings"}, problem_list(health));
  document.add(burn_table(result));
  add_checks(document, health, false);
  Reasons skipped;
  for (const auto& run : result.benchmarks) {
    if (run.status == Status::skipped) skipped.add(subject_of(run), run.reason);
  }
  document.add({"Not measured"}, skipped.list());
  return document;
}

std::vector<Document> health_documents(const std::vector<ExaminedMachine>& machines) {
  if (machines.size() == 1) return {health_document(machines.front())};
  Table lines{{}, Table::Kind::pairs};
  std::vector<Document> documents(1);
  for (const auto& machine : machines) {
    lines.add({{machine.result.name + ": " + machine.health.line(), {}, machine.health.verdict}});
    if (!problem_list(machine.health).empty()) documents.push_back(health_document(machine));
  }
  documents.front().add(lines);
  return documents;
}

Json health_json(const std::vector<ExaminedMachine>& machines) {
  Json json{{"verdict", name_of(verdict_of(machines))}, {"results", Json::array()}, {"checks", Json::array()}};
  for (const auto& [result, health] : machines) {
    json["results"].push_back({{"name", result.name},
                               {"verdict", name_of(health.verdict)},
                               {"summary", health.line()},
                               {"judged", health.coverage.judged},
                               {"not_judged", health.coverage.not_judged},
                               {"not_measured", health.coverage.not_measured}});
    for (const auto& check : health.checks) json["checks"].push_back(health_check_json(result.name, check));
  }
  return json;
}

std::vector<JunitSuite> health_suites(const std::vector<ExaminedMachine>& machines) {
  std::vector<JunitSuite> suites;
  for (const auto& [result, health] : machines) {
    auto& cases = suites.emplace_back(JunitSuite{result.name}).cases;
    for (const auto& check : health.checks) {
      const std::string problem =
          (check.verdict == Verdict::warn ? "Warning: " : "") + said_of(check.on, check.problem);
      cases.push_back({result.name, subject_of(check), check.verdict,
                       check.verdict == Verdict::not_judged ? "Not judged: " + check.basis : problem,
                       check.advice.empty() ? "" : check.advice + "\nBasis: " + check.basis});
    }
    if (health.verdict == Verdict::not_judged)
      cases.push_back({result.name, "verdict", Verdict::not_measured, health.line()});
  }
  return suites;
}

}  // namespace hwlimits
