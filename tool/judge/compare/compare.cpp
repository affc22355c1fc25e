#include "judge/compare/compare.hpp"

#include <set>

#include "judge/cards.hpp"
#include "judge/facts.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

/// Where machines share no headline figure, so many others stand in.
constexpr std::size_t most_stand_ins = 8;

bool is_card(const Place& key) { return key.family() == Place::nth_gpu(0).family(); }

std::string and_its_like(std::size_t others) { return others == 0 ? "" : fmt::format(" and {} like it", others); }

bool is_worse(const std::optional<Cell>& cell) {
  return cell && cell->ratio && cell->ratio->change == Change::worse;
}

std::vector<Contender> contenders_of(const std::vector<Machine>& machines, const Vocabulary& vocabulary,
                                     const Basis& basis) {
  std::vector<Contender> all;
  for (const auto& machine : machines) all.emplace_back(machine.runs, vocabulary, basis, all.size());
  return all;
}

class Comparer {
 public:
  Comparer(const std::vector<Machine>& machines, const Vocabulary& vocabulary, const Basis& basis)
      : machines_(machines),
        vocabulary_(vocabulary),
        basis_(basis),
        contenders_(contenders_of(machines, vocabulary, basis)),
        referee_(contenders_, basis) {}

  Comparison run() {
    for (const auto& machine : machines_) comparison_.names.push_back(machine.name);
    for (const auto& key : row_keys()) add_row(key);
    if (comparison_.rows.empty() && !basis_.metrics.empty())
      throw BadInput("--metrics: no result has {}", first_few(basis_.metrics, 3));
    choose_headlines();
    for (std::size_t m = 0; m < machines_.size(); ++m) warn_of_machine(m);
    comparison_.facts = facts_that_differ(machines_);
    comparison_.highlights = highlights_of(comparison_);
    add_losses(machines_, basis_, comparison_);
    add_coverage(comparison_);
    return comparison_;
  }

 private:
  std::vector<RowKey> row_keys() const {
    std::vector<RowKey> keys;
    std::set<RowKey> seen;
    for (const auto& contender : contenders_) {
      for (const auto& key : contender.order) {
        if (basis_.covers(key.second) && seen.insert(key).second) keys.push_back(key);
      }
    }
    std::ranges::stable_sort(keys, [](const RowKey& a, const RowKey& b) {
      return b.first != host && (a.first == host || natural_less(a.first.text(), b.first.text()));
    });
    return keys;
  }

  void add_row(const RowKey& key) {
    Row row{vocabulary_.spec_of(key.second), key.first, std::vector<std::optional<Cell>>(machines_.size())};
    while (contenders_[row.base].find(key) == nullptr) ++row.base;
    const Estimate& base = contenders_[row.base].figures.at(key);
    std::tie(row.spec.id, row.spec.unit, row.spec.better, row.spec.label) =
        std::tie(base.metric.id, base.metric.unit, base.metric.better, base.metric.label);
    // What the user has asked for must be judged.
    if (!basis_.metrics.empty()) row.spec.headline = Headline::in_specs;
    if (base.factor) row.divisor = basis_.divisor();
    for (std::size_t m = row.base; m < machines_.size(); ++m) {
      if (const Estimate* own = contenders_[m].find(key)) add_cell(row, m, *own, base);
    }
    rank(row, key);
    for (auto& earlier : comparison_.rows) {
      if (row.cards == 0 || earlier.cards == 0 || !stands_for(earlier, row)) continue;
      earlier.cards += std::exchange(row.cards, 0);
    }
    comparison_.rows.push_back(std::move(row));
  }

  void add_cell(Row& row, std::size_t m, const Estimate& own, const Estimate& base) {
    const std::string& name = machines_[m].name;
    if (own.has_unlike_runs)
      row.caveats.push_back("Not all runs of " + name + " were measured alike, so only those like its first count");
    Cell& cell = row.cells[m].emplace(Cell{own.shown(), own.runs.size()});
    if (m != row.base) cell.ratio = referee_.ratio(m, row.base, {row.on, row.spec.id}, row.spec);
    const auto obstacles = obstacles_between(own.runs.front(), base.runs.front(), row.spec);
    if (obstacles.empty()) {
      row.ranking.push_back(m);
    } else {
      row.caveats.push_back(fmt::format("Measured otherwise on {} than on {}: {}", name, machines_[row.base].name,
                                        join(obstacles, ", ")));
    }
    if (row.base == 0 && is_worse(row.cells[m]))
      comparison_.regressions.push_back(name + " " + row.spec.id + (row.on == host ? "" : " on " + row.on.text()));
  }

  void rank(Row& row, const RowKey& key) {
    const auto value_at = [&](std::size_t m) { return contenders_[m].figures.at(key).shown().figure.value; };
    std::ranges::stable_sort(row.ranking, [&](std::size_t a, std::size_t b) {
      return is_better(value_at(a), value_at(b), row.spec.better);
    });
    for (const std::size_t m : row.ranking) {
      if (m == row.ranking.front() || !referee_.beats(row.ranking.front(), m, key, row.spec))
        row.leaders.push_back(m);
    }
  }

  /// Like cards count once, but one that is slow keeps its row.
  bool stands_for(const Row& earlier, const Row& row) const {
    if (earlier.spec.id != row.spec.id || !is_card(earlier.on) || !is_card(row.on)) return false;
    const double apart = 1 + 2 * row.spec.least_difference;
    for (std::size_t m = 0; m < machines_.size(); ++m) {
      const auto& own = row.cells[m];
      const auto& other = earlier.cells[m];
      if (!own) continue;
      if (!other || (row.base == 0 && is_worse(own) && !is_worse(other))) return false;
      const Metric& a = own->metric;
      const Metric& b = other->metric;
      if (!are_like_cards(*contenders_[m].first_run, a.on, b.on) || clearly_exceeds(a.figure, b.figure, apart) ||
          clearly_exceeds(b.figure, a.figure, apart))
        return false;
    }
    return true;
  }

  /// Each metric has one at most: that of the host, or of the most cards.
  void choose_headlines() {
    std::vector<Row*> shared;
    for (auto& row : comparison_.rows) {
      if (row.machines() < 2 || row.spec.better == Better::neither || (row.on != host && !is_card(row.on)))
        continue;
      const auto same = std::ranges::find(shared, row.spec.id, [](const Row* other) { return other->spec.id; });
      if (same == shared.end()) {
        shared.push_back(&row);
      } else if (row.cards > (*same)->cards) {
        *same = &row;
      }
    }
    const auto narrow = [&](auto is_wanted) {
      const bool has_any = std::ranges::any_of(shared, is_wanted);
      if (has_any) std::erase_if(shared, std::not_fn(is_wanted));
      return has_any;
    };
    if (basis_.metrics.empty()) narrow([](const Row* row) { return !row->divisor.empty(); });
    if (!narrow(
            [](const Row* row) { return row->spec.headline == Headline::in_specs || !row->spec.column.empty(); }))
      shared.resize(std::min(shared.size(), most_stand_ins));
    for (Row* row : shared) row->is_headline = true;
  }

  void warn_of_machine(std::size_t m) {
    const Machine& machine = machines_[m];
    if (const double drift = m > 0 ? referee_.drift(0, m).widest : 0; drift > gross_change / 2) {
      comparison_.warnings.push_back(
          fmt::format("The figures of {} and {} drift by up to {} either way, as on a busy host, which widens the "
                      "intervals. Pool more runs to see smaller changes.",
                      machines_[0].name, machine.name, format_percent(drift)));
    }
    const auto warn_if = [&](auto holds, const std::string& text) {
      if (std::any_of(machine.runs.begin(), machine.runs.end(), holds))
        comparison_.warnings.push_back(machine.name + text);
    };
    std::set<std::string> tools;
    for (const auto& result : machine.runs) {
      for (const auto& metric : result.metrics) tools.insert(text_in(metric.conditions, "imported_from"));
    }
    tools.erase("");
    warn_if([&](const Result&) { return !tools.empty(); },
            fmt::format(" has figures imported from logs of {}, whose methods and statistics differ from a run's, "
                        "and which give no interval.",
                        join({tools.begin(), tools.end()}, ", ")));
    warn_if(
        [](const Result& result) {
          return result.fact_text("run.effort") == "quick" || contains(result.tool.command, "--quick");
        },
        " was measured with --quick, so its figures are rougher.");
    warn_if([](const Result& result) { return result.finding("machine.noisy") != nullptr; },
            " was disturbed while it was measured, so its figures may be low.");
    warn_if([](const Result& result) { return !result.complete; },
            " is from a run that was stopped before its end.");
    warn_if([](const Result& result) { return result.gpus().size() < result.devices().size(); },
            " has an OpenCL device that is a CPU, not a GPU.");
    const auto ran = [](const Machine& any, const std::string& id, Status status) {
      return std::any_of(any.runs.begin(), any.runs.end(), [&](const Result& result) {
        return std::any_of(result.benchmarks.begin(), result.benchmarks.end(),
                           [&](const auto& run) { return run.id == id && run.status == status; });
      });
    };
    for (const auto& run : machine.runs.front().benchmarks) {
      if (run.status != Status::failed) continue;
      comparison_.warnings.push_back(
          fmt::format("{} failed on {}: {}.", subject_of(run), machine.name, run.reason));
      if (m > 0 && basis_.metrics.empty() && ran(machines_[0], run.id, Status::ok) &&
          !ran(machines_[0], run.id, Status::failed))
        comparison_.add_loss(m, run.id + " failed");
    }
  }

  const std::vector<Machine>& machines_;
  const Vocabulary& vocabulary_;
  const Basis& basis_;
  std::vector<Contender> contenders_;
  Referee referee_;
  Comparison comparison_;
};

}  // namespace

std::string Row::place_text() const {
  return on == host ? "" : " on " + on.text() + and_its_like(std::max<std::size_t>(cards, 1) - 1);
}

std::string Row::title() const {
  std::string text = spec.label.empty() ? spec.id : spec.label;
  if (is_card(on) && !divisor.empty()) text += ", all like cards";
  if (!divisor.empty()) text += ", " + divisor;
  const bool is_usual_card = is_card(on) && (is_headline || on == Place::nth_gpu(0));
  return is_usual_card ? "GPU: " + text : text + place_text();
}

std::vector<std::string> Comparison::all_warnings() const {
  std::map<std::string, std::vector<std::string>> figures;
  for (const auto& row : rows) {
    for (const auto& caveat : row.caveats) {
      if (!contains(figures[caveat], row.spec.id)) figures[caveat].push_back(row.spec.id);
    }
  }
  std::vector<std::string> all = warnings;
  for (const auto& [caveat, ids] : figures) all.push_back(fmt::format("{}: {}.", first_few(ids, 3), caveat));
  return all;
}

Comparison compare(const std::vector<Machine>& machines, const Vocabulary& vocabulary, const Basis& basis) {
  Comparison comparison = Comparer(machines, vocabulary, basis).run();
  if (basis.prices.empty() || basis.per == Per::price) return comparison;
  // Whoever gives prices also wants to know which machine is the better buy.
  Basis by_price = basis;
  by_price.per = Per::price;
  const Comparison priced = Comparer(machines, vocabulary, by_price).run();
  if (!divisor_of(priced).empty()) append(comparison.highlights, highlights_of(priced));
  return comparison;
}

std::vector<FactRow> facts_that_differ(const std::vector<Machine>& machines) {
  std::vector<FactRow> rows;
  std::map<std::tuple<bool, Place, std::string>, std::vector<const Fact*>> table;
  for (std::size_t m = 0; m < machines.size(); ++m) {
    const Result& result = machines[m].runs.front();
    const auto gpus = result.gpus();
    for (const auto& fact : result.facts) {
      // These two say why a GPU is missing, and its missing name says enough.
      const bool is_excuse = fact.id.is_member_of("gpu.backend.") || fact.id == "gpu.absent_reason";
      if (is_excuse || spec_of(fact.id).lifespan >= Lifespan::run) continue;
      table.try_emplace({fact.on != host, key_of(fact.on, gpus), fact.id.text()}, machines.size())
          .first->second[m] = &fact;
    }
  }
  // By a fact and its values: its row, and the further cards that agree with that.
  std::map<std::pair<std::string, std::vector<std::string>>, std::pair<std::size_t, std::size_t>> alike;
  for (const auto& [key, facts] : table) {
    const Fact& first =
        **std::find_if(facts.begin(), facts.end(), [](const Fact* fact) { return fact != nullptr; });
    const bool conflict = std::any_of(
        facts.begin(), facts.end(), [&](const Fact* fact) { return fact != nullptr && !same_value(*fact, first); });
    // What only some results record is no difference, unless it names the hardware.
    const bool names_hardware = first.id == "gpu.name" || first.id == "cpu.model" || first.id == "cpu.quota" ||
                                first.id == "ram.cgroup_limit";
    if (!conflict && !(names_hardware && contains(facts, nullptr))) continue;
    FactRow row{subject_of(Fact{first.id, std::get<1>(key), {}}), {}};
    for (const Fact* fact : facts) row.values.push_back(fact != nullptr ? contrast_fact(*fact, first) : "");
    if (is_card(std::get<1>(key))) {
      const auto [same, is_new] = alike.try_emplace({first.id.text(), row.values}, rows.size(), 0);
      same->second.second += is_new ? 0 : 1;
      if (!is_new) continue;
    }
    rows.push_back(std::move(row));
  }
  for (const auto& same : alike) rows[same.second.first].subject += and_its_like(same.second.second);
  return rows;
}

}  // namespace hwlimits
