// The page of one machine, and that of several.
#include <algorithm>
#include <set>

#include "judge/facts.hpp"
#include "judge/trust.hpp"
#include "render/figure_text.hpp"
#include "report/pages.hpp"
#include "result/result_json.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

constexpr const char* units_remark = "GB is 10⁹ bytes and GiB is 2³⁰.";

/// Gives the host, and then the others that have a figure or a curve.
std::vector<Place> measured_places(const Result& result) {
  std::vector<Place> places{host};
  const auto take = [&](const auto& records) {
    for (const auto& record : records) {
      if (!record.on.is_pair() && !contains(places, record.on)) places.push_back(record.on);
    }
  };
  take(result.metrics);
  take(result.curves);
  return places;
}

/// Such as "8 × NVIDIA H100".
std::vector<std::string> card_words(const Result& result) {
  std::map<std::string, int> cards;
  for (const auto& place : measured_places(result)) {
    if (place.is_gpu()) ++cards[card_model(result, place)];
  }
  std::vector<std::string> words;
  for (const auto& [name, count] : cards) words.push_back(count == 1 ? name : fmt::format("{} × {}", count, name));
  return words;
}

std::string conditions_text(const Metric& metric) {
  std::vector<std::string> texts;
  for (const auto& [key, value] : metric.conditions) {
    // These two are other figures of the metric itself.
    const auto own = key == "best" || key == "at_start" ? value.number() : std::nullopt;
    texts.push_back(replaced(key, "_", " ") + ": " +
                    (own ? format_quantity(*own, display_unit(metric)) : format_condition(key, value)));
  }
  return fmt::format("{} from {}. {}", metric.id, metric.benchmark, join(texts, "; "));
}

/// Without details it has the headlines, with those of one family together, or else the first few figures.
Table figures_at(const Result& result, const Place& place, const Vocabulary& vocabulary, bool with_details) {
  std::vector<const Metric*> metrics;
  for (const auto& metric : result.metrics) {
    if (metric.on == place) metrics.push_back(&metric);
  }
  if (!with_details) {
    const auto is_minor = [&](const Metric* metric) {
      return vocabulary.spec_of(metric->id).headline == Headline::no;
    };
    if (std::ranges::all_of(metrics, is_minor)) {
      metrics.resize(std::min<std::size_t>(metrics.size(), 10));
    } else {
      std::erase_if(metrics, is_minor);
    }
    const auto family_of = [](const Metric* metric) {
      return metric->id.substr(0, metric->id.find('.', metric->id.find('.') + 1));
    };
    const auto order = metrics;
    std::ranges::stable_sort(
        metrics, {}, [&](const Metric* metric) { return std::ranges::find(order, family_of(metric), family_of); });
  }
  Table table{{"Figure", "Measured", "Spread", "Of limit", "Typical"}};
  for (const Metric* metric : metrics) {
    const MetricSpec& spec = vocabulary.spec_of(metric->id);
    table.add(
        {label_of(*metric), value_text(*metric, spec) + (is_doubtful(*metric, spec) ? " ?" : ""),
         interval_text(*metric, spec), metric->limit ? format_percent(metric->figure.value / *metric->limit) : "",
         typical_text(*metric, spec)},
        with_details ? conditions_text(*metric) : "");
  }
  if (std::ranges::all_of(table.rows, [](const TableRow& row) { return row.cells.back().text.empty(); })) {
    table.header.pop_back();
    for (auto& row : table.rows) row.cells.pop_back();
  }
  return table;
}

void add_spec_lines(Document& document, const Result& result) {
  if (!result.check) return;
  const auto tone_of = [](const std::string& verdict) {
    if (verdict == name_of(Verdict::pass)) return Verdict::pass;
    return verdict == name_of(Verdict::fail) ? Verdict::fail : Verdict::warn;
  };
  const CheckRecord& check = *result.check;
  Table table{{"Line", "Measured", "Required", "Verdict"}};
  for (const auto& line : check.lines) {
    table.add({line.id + (line.table == "require" ? "" : " (recommended)"),
               line.measured,
               line.required,
               {line.verdict, {}, tone_of(line.verdict)}},
              line.advice);
  }
  document.add(Paragraph{"Each line's verdict is as the customer saw it.", tone_of(check.verdict),
                         fmt::format("{}: {}", check.name.empty() ? "The spec" : check.name, check.verdict)});
  document.add(table);
}

void add_kernels(Document& document, const ChartContext& context, bool names_machines) {
  Table table{{"Kernel", "Rate", "FLOP/B", "Of its roof", "Bound by"}};
  for (const auto& [placed, machine, number] : context.kernels) {
    const UserKernel& kernel = placed->kernel;
    const double to_three_digits =
        Json::parse(fmt::format("{:.2e}", kernel.bytes > 0 ? std::min(kernel.flops / kernel.bytes, 1e300) : 0));
    const std::string rate = kernel.flops > 0 ? format_quantity(kernel.flops / kernel.seconds, unit::flops)
                                              : format_quantity(kernel.bytes / kernel.seconds, unit::bandwidth);
    table.add(
        {fmt::format("{}. {}", number, kernel.name),
         rate,
         kernel.bytes > 0 ? fmt::format("{:g}", to_three_digits) : "no bytes",
         {share_text(placed->share), {}, placed->flag.empty() ? Verdict::note : Verdict::warn},
         placed->bound},
        trim(fmt::format("{}{}, {}{}. {} {}", names_machines ? machine->name + ", " : "", placed->on,
                         placed->precision, placed->assumed ? " (assumed)" : "", placed->flag, kernel.remark)));
  }
  if (table.rows.empty()) return;
  document.add({"Your kernels"}, Paragraph{"The share is the time at the roof over the time taken. The rooflines "
                                           "name the longest kernels, and number the others."});
  document.add(table);
}

void add_facts(Document& document, const Result& result, const std::vector<Place>& folded) {
  const auto host_first = [](const Place& a, const Place& b) {
    return b != host && (a == host || natural_less(a.text(), b.text()));
  };
  std::map<Place, Table, decltype(host_first)> tables;
  for (const auto& fact : result.facts)
    tables.try_emplace(fact.on, Table{{}, Table::Kind::pairs})
        .first->second.add({fact.id.text(), format_fact(fact)});
  if (!tables.empty()) document.add(Heading{"The machine", 2, "Machine"});
  for (auto& [place, table] : tables) {
    if (contains(folded, place)) table.folded_as = place.text();
    document.add({table.folded_as.empty() ? place.text() : "", 3}, table);
  }
}

void add_provenance(Document& document, const std::vector<const JudgedMachine*>& machines) {
  Table methods{{}, Table::Kind::pairs};
  std::set<std::pair<std::string, int>> seen;
  std::vector<std::string> names;
  for (const auto* machine : machines) {
    names.push_back(machine->pooled.name);
    for (const auto& run : machine->pooled.benchmarks) {
      if (!run.method.empty() && seen.emplace(run.id, run.method_version).second)
        methods.add({run.id, fmt::format("{} (Method version {}.)", run.method, run.method_version)});
    }
  }
  document.add({"How each figure was measured", 2, "Methods"}, methods);
  document.add(Heading{"Repeat it, or check the data", 2, "Data"});
  const auto slugs = distinct_slugs(names);
  for (std::size_t m = 0; m < machines.size(); ++m) {
    const Tool& tool = machines[m]->pooled.tool;
    document.say(fmt::format("{}: {}, at commit {}.", names[m], shell_line(tool.command), tool.commit));
    document.add(data_files(*machines[m], slugs[m]));
  }
}

/// One place, or a set of like cards.
struct Section {
  std::string title;
  std::vector<Series> places;
  const LikeCards* cards = nullptr;
};

std::vector<Section> sections_of(const Result& result, const std::vector<LikeCards>& groups,
                                 const Vocabulary& vocabulary) {
  std::vector<Section> sections;
  for (const auto& place : measured_places(result)) {
    const auto group =
        std::ranges::find_if(groups, [&](const LikeCards& cards) { return contains(cards.places, place); });
    if (group == groups.end()) {
      const std::string title = place.is_gpu() ? said_of(place, card_model(result, place)) : place.text();
      sections.push_back({place == host ? "Host" : title, {{&result, place}}});
    } else if (std::ranges::find(sections, &*group, &Section::cards) == sections.end()) {
      Section cards{fmt::format("{} × {}", group->places.size(), card_model(result, place)), {}, &*group};
      for (std::size_t i = 0; i < group->places.size(); ++i)
        cards.places.push_back({&result, group->places[i], i, group->places[i].text(), group->is_odd(i)});
      // The odd cards come first, so that their thick lines do not hide the others.
      std::stable_partition(cards.places.begin(), cards.places.end(), std::mem_fn(&Series::is_odd));
      sections.push_back(cards);
    }
  }
  if (figures_at(result, host, vocabulary, false).rows.empty() && curve_charts(sections.front().places).empty())
    sections.erase(sections.begin());
  return sections;
}

/// Of like cards, the whole roofline is drawn for each that has a kernel on it, or else for one usual card.
Attachments headline_charts(const Section& section, const ChartContext& context) {
  Attachments charts;
  for (const auto& series : section.places) {
    const auto is_here = [&](const NumberedKernel& kernel) { return kernel.placed->on == series.place; };
    const bool stands_for_all = charts.empty() && &series == &section.places.back();
    if (!stands_for_all && std::ranges::none_of(context.kernels, is_here)) continue;
    for (auto& chart : roofline_chart(series, context))
      charts.emplace_back(chart).title += series.name.empty() ? "" : " of " + series.name;
  }
  if (section.cards == nullptr) {
    append(charts, ladder_chart(section.places.front(), context.vocabulary));
  } else {
    append(charts, compared_ladders(section.places, context.vocabulary));
  }
  return charts;
}

/// Where a page has several places, each chart's title says which it shows.
Attachments titled(Attachments charts, const Section& section, bool names_place) {
  for (auto& chart : charts) chart.title += names_place ? ", " + section.title : "";
  return charts;
}

/// All parts share each chart, so that the odd card stands out.
void add_burn_charts(Document& document, const Result& result) {
  std::vector<Series> parts;
  for (const auto& place : measured_places(result))
    parts.push_back({&result, place, parts.size(), place == host ? "CPU" : place.text()});
  document.add({"Burn-in"},
               Paragraph{"Each line is a mean, and its band spans the least and the most that was read."});
  document.add(curve_charts(parts));
}

void add_all_curves(Document& document, const Result& result, const std::vector<Section>& sections,
                    const ChartContext& context) {
  Attachments charts;
  for (const auto& section : sections) {
    if (section.cards != nullptr)
      append(charts,
             titled(compared_rooflines(section.places, {context.vocabulary}), section, sections.size() > 1));
    append(charts, titled(curve_charts(section.places), section, sections.size() > 1));
  }
  append(charts, heat_maps(result, context.vocabulary));
  if (charts.empty()) return;
  document.add({"Curves and matrices", 2, "Curves"},
               Paragraph{"Points are found as the figures are, and bands are their 95% intervals."});
  document.add(charts);
}

void add_all_figures(Document& document, const Result& result, const std::vector<Section>& sections,
                     const Vocabulary& vocabulary) {
  document.add({"All figures"}, Paragraph{"A figure is what the hardware gave in its calmest moments. Typical is "
                                          "what the run got on the whole, shown "
                                          "where that differs. A ? marks a figure that had no calm moment, is "
                                          "above its limit, had too little memory, or "
                                          "scatters by over a quarter. The spread is half the 95% interval, or the "
                                          "bracket around a size. It covers this "
                                          "run only. " +
                                          std::string(units_remark)});
  for (const auto& section : sections) {
    if (sections.size() > 1) document.add(Heading{section.title, 3});
    for (const auto& place :
         section.cards != nullptr ? section.cards->places : std::vector{section.places.front().place}) {
      Table table = figures_at(result, place, vocabulary, true);
      if (section.cards != nullptr) table.folded_as = place.text() + ", with intervals and conditions";
      document.add(table);
    }
  }
}

/// Gives each machine's host and first GPU, and any other device that has a kernel on it.
std::vector<Series> compared_places(const std::vector<JudgedMachine>& machines, const ChartContext& context) {
  std::vector<Series> all;
  for (std::size_t m = 0; m < machines.size(); ++m) {
    const Result& result = machines[m].pooled;
    const auto devices = result.gpus().empty() ? result.devices() : result.gpus();
    for (const auto& place : measured_places(result)) {
      const auto is_here = [&](const NumberedKernel& kernel) {
        return kernel.machine == &result && kernel.placed->on == place;
      };
      const bool is_first = !devices.empty() && place == devices.front();
      if (place == host || is_first || std::ranges::any_of(context.kernels, is_here))
        all.push_back({&result, place, m, result.name});
    }
  }
  return all;
}

/// Each table has the first machine and three others, which fit a printed page and a phone.
void add_sides(Document& document, const std::vector<std::string>& names, const TableCell& corner,
               const std::vector<TableRow>& rows) {
  constexpr std::size_t across = 3;
  for (std::size_t first = 1; first < names.size(); first += across) {
    Table table{{corner, names.front()}, Table::Kind::sides};
    const std::size_t end = std::min(first + across, names.size());
    for (std::size_t m = first; m < end; ++m) table.header.emplace_back(names[m]);
    for (const auto& row : rows) {
      std::vector cells{row.cells[0], row.cells[1]};
      for (std::size_t m = first; m < end; ++m) cells.push_back(row.cells[m + 1]);
      const auto is_filled = [](const TableCell& cell) { return cell.text != "–"; };
      if (std::any_of(cells.begin() + (first == 1 ? 1 : 2), cells.end(), is_filled)) table.add(cells, row.note);
    }
    document.add(table);
  }
}

TableCell compared_cell(const std::optional<Cell>& cell, const MetricSpec& spec) {
  if (!cell) return "–";
  if (!cell->ratio) return {value_text(cell->metric, spec), interval_text(cell->metric, spec)};
  const Change change = cell->ratio->change;
  Verdict tone = change == Change::better ? Verdict::pass : Verdict::note;
  if (change == Change::worse) tone = Verdict::warn;
  return {value_text(cell->metric, spec), fmt::format("{} {}", name_of(change), ratio_text(*cell->ratio)), tone};
}

}  // namespace

std::string about_machine(const JudgedMachine& machine) {
  const Result& result = machine.pooled;
  const bool is_imported = result.tool.command.size() > 1 && result.tool.command[1] == "import";
  const std::string dated = fmt::format("{} {} with hwlimits {}", is_imported ? "imported" : "measured",
                                        result.started.substr(0, 10), result.tool.version);
  return dotted({hardware_text(result), dotted(card_words(result)), result.started.empty() ? "undated" : dated,
                 machine.runs.size() > 1 ? fmt::format("{} runs pooled", machine.runs.size()) : ""});
}

Attachments data_files(const JudgedMachine& machine, const std::string& stem) {
  Attachments files;
  for (const auto& run : machine.runs)
    files.push_back({.title = files.empty() ? stem + ".json" : fmt::format("{}.{}.json", stem, files.size() + 1),
                     .content = to_json(run)});
  return files;
}

Page machine_page(const JudgedMachine& machine, const ChartContext& context, bool is_in_site) {
  const Result& result = machine.pooled;
  const Vocabulary& vocabulary = context.vocabulary;
  Document document{result.name + ": measured limits",
                    {about_machine(machine), trust_line(result, vocabulary)},
                    {{machine.health.verdict, machine.health.line()}}};
  std::erase(document.about, "");
  if (!result.complete) document.add(Paragraph{incomplete_run, Verdict::warn});
  add_spec_lines(document, result);

  const auto groups = like_cards(result, vocabulary);
  const bool is_burn = result.fact("burn.seconds") != nullptr;
  const auto sections = is_burn ? std::vector<Section>{} : sections_of(result, groups, vocabulary);
  if (is_burn) add_burn_charts(document, result);
  if (!is_burn && sections.empty()) document.say("Nothing was measured.");
  for (const auto& section : sections) {
    document.add(Heading{section.title});
    if (section.cards != nullptr) {
      document.say(about_cards(result, section.cards->places));
      document.add(odd_card_list(*section.cards, result, vocabulary));
      document.add(card_table(*section.cards, vocabulary));
      document.say(
          "A figure with ! is clearly behind the other cards. [n%] is the middle card's share of the theoretical "
          "limit.");
    } else {
      document.add(figures_at(result, section.places.front().place, vocabulary, false));
    }
    document.add(occupancy_table(result, section.places.front().place));
    document.add(titled(headline_charts(section, context), section, sections.size() > 1));
  }
  add_kernels(document, context, false);
  document.add({"Findings"}, notice_list(result, machine.health));
  if (!machine.health.checks.empty())
    document.add({"Health checks", 2, "Checks"},
                 Paragraph{"Each holds a figure against the hardware's own rating, or reads a counter or a "
                           "setting. A warning is no fault."});
  add_checks(document, machine.health, true);
  add_gaps(document, result);
  if (!is_in_site) add_all_curves(document, result, sections, context);
  if (!sections.empty()) add_all_figures(document, result, sections, vocabulary);
  std::vector<Place> like;
  for (const auto& group : groups) append(like, group.places);
  add_facts(document, result, like);
  add_provenance(document, {&machine});
  if (is_in_site) document.say("To draw all its curves, give that file to `hwlimits report FILE -o page.html`.");
  return {document, dotted({result.name, about_machine(machine)})};
}

Page comparison_page(const std::vector<JudgedMachine>& machines, const Comparison& comparison,
                     const ChartContext& context) {
  const auto& names = comparison.names;
  Document document{names.size() < 4 ? fmt::format("{} and {} compared",
                                                   join({names.begin(), names.end() - 1}, ", "), names.back())
                                     : fmt::format("{} machines compared", names.size())};
  Table about{{}, Table::Kind::pairs};
  std::vector<std::string> subjects;
  std::vector<const JudgedMachine*> all;
  for (const auto& machine : machines) {
    about.add({machine.pooled.name, about_machine(machine)});
    auto hardware = card_words(machine.pooled);
    if (const auto cpu = cpu_name(machine.pooled); !cpu.empty()) hardware.insert(hardware.begin(), cpu);
    subjects.push_back(machine.pooled.name +
                       (hardware.empty() || names.size() > 4 ? "" : " (" + join(hardware, ", ") + ")"));
    all.push_back(&machine);
  }
  const auto& conclusion = comparison.highlights;
  document.answer = {Verdict::note, conclusion.front(), {conclusion.begin() + 1, conclusion.end()}};
  document.add({"Headline figures", 2, "Headlines"}, bar_charts(comparison));
  document.add({"The machines", 2, "Machines"}, about);
  document.list("Caveats", comparison.warnings);
  const auto places = compared_places(machines, context);
  Attachments charts = compared_rooflines(places, context);
  append(charts, compared_ladders(places, context.vocabulary));
  append(charts, ratio_chart(comparison));
  document.add({"Rooflines, latencies and ratios", 2, "Rooflines"}, charts);
  add_kernels(document, context, true);

  document.add(
      {"Side by side"},
      Paragraph{fmt::format("Each ratio is to the first machine that has the figure, with a 95% interval that "
                            "allows for the drift between runs. A dash marks what was not measured. {}",
                            units_remark)});
  std::vector<TableRow> rows;
  for (const auto& row : comparison.rows) {
    if (row.cards == 0) continue;
    auto& cells = rows.emplace_back(TableRow{{{row.title(), row.spec.id}}, caveat_text(row)}).cells;
    for (const auto& cell : row.cells) cells.push_back(compared_cell(cell, row.spec));
  }
  add_sides(document, names, {"Figure", "Metric"}, rows);
  document.add({"Curves"}, compared_curve_charts(places));

  rows.clear();
  for (const auto& fact : comparison.facts) {
    auto& cells = rows.emplace_back(TableRow{{fact.subject}}).cells;
    for (const auto& value : fact.values) cells.emplace_back(value.empty() ? "–" : value);
  }
  if (!rows.empty()) document.add(Heading{"Facts that differ"});
  add_sides(document, names, "Fact", rows);
  for (const auto& machine : machines) {
    const Result& result = machine.pooled;
    List findings;
    for (const auto& group : like_cards(result, context.vocabulary))
      append(findings, odd_card_list(group, result, context.vocabulary));
    append(findings, notice_list(result, machine.health));
    document.add(Heading{"Findings on " + result.name, 3});
    findings.empty() ? document.say("There are none.") : document.add(findings);
    add_gaps(document, result, 4);
    add_spec_lines(document, result);
  }
  add_provenance(document, all);
  return {document, join(subjects, "; ")};
}

}  // namespace hwlimits
