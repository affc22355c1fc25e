// Each command's document, and what it writes for other programs.
#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "judge/cards.hpp"
#include "judge/compare/compare.hpp"
#include "judge/fleet/fleet_verdict.hpp"
#include "judge/offload/offload.hpp"
#include "judge/profile/demands.hpp"
#include "judge/rules/rules.hpp"
#include "judge/spec/check.hpp"
#include "render/document.hpp"
#include "render/exports.hpp"

namespace hwlimits {

/// `width` is the terminal's, to which the small tables are fitted.
Document summary_document(const Result& result, const Health& health, const Vocabulary& vocabulary,
                          std::size_t width);

/// A page has these parts of a summary too.
std::string card_model(const Result& result, const Place& place);
std::string about_cards(const Result& result, const std::vector<Place>& places);
Table card_table(const LikeCards& group, const Vocabulary& vocabulary);
/// What each thread can have of its unit at each occupancy. Empty where the driver does not tell.
Table occupancy_table(const Result& result, const Place& place);
List odd_card_list(const LikeCards& group, const Result& result, const Vocabulary& vocabulary);
List notice_list(const Result& result, const Health& health);
void add_gaps(Document& document, const Result& result, int level = 2);

struct ExaminedMachine {
  const Result& result;
  Health health;
};

Verdict verdict_of(const std::vector<ExaminedMachine>& machines);
Document health_document(const ExaminedMachine& machine);
/// Of several machines it gives a line each, and then in full those that have something to say.
std::vector<Document> health_documents(const std::vector<ExaminedMachine>& machines);
Json health_json(const std::vector<ExaminedMachine>& machines);
std::vector<JunitSuite> health_suites(const std::vector<ExaminedMachine>& machines);
/// Figures that count as a result's own, without a copy of it.
using MoreMetrics = std::map<const Result*, std::vector<const Metric*>>;
/// Each metric is a family with the labels `node` and `on`, and a few more families describe the machines, their
/// runs and their health; docs/exports.md lists them. Of results with one name, only the first is written.
void write_prometheus(std::ostream& out, const std::vector<ExaminedMachine>& machines,
                      const MoreMetrics& more = {});
/// A page has each check's verdict last, and `health` has it first.
void add_checks(Document& document, const Health& health, bool is_page);
/// Gives a burn-in's curves in small, and nothing for any other result.
Table burn_table(const Result& result);

struct CheckedMachine {
  /// It differs from the others' even where the results' names are the same.
  std::string name;
  /// Such as "cuda:0, NVIDIA H100"; empty when no GPU was judged.
  std::string gpu;
  Check check;
};

using CheckedMachines = std::vector<CheckedMachine>;

CheckedMachine checked_machine(const Spec& spec, const Result& result, const std::vector<Place>& devices);
/// It stands for a file that is damaged, so that the file counts, as a machine with no verdict.
CheckedMachine unread_machine(const Spec& spec, const std::string& file, const std::string& reason);
Verdict verdict_of(const CheckedMachines& machines);
/// One machine gets a line for each requirement, and several a matrix.
Document check_document(const Spec& spec, const CheckedMachines& machines, std::size_t width);
/// Gives the share of many customers that meets each line.
Document shares_document(const Spec& spec, const CheckedMachines& machines);
/// Gives the "System requirements" table, with a column of verdicts for each machine.
Document requirements_document(Spec spec, const CheckedMachines& machines, const std::vector<Result>& results);
/// This is for somebody who wants to know only whether the program will run, and if not, what to do. Without a
/// terminal's width it is for a page.
Document customer_document(const Spec& spec, const Check& check, const Result& result,
                           std::optional<std::size_t> width);
Json check_json(const Spec& spec, const CheckedMachines& machines);
std::vector<JunitSuite> check_suites(const CheckedMachines& machines);
/// Such as "16 GiB or more".
std::string requirement_in_words(const Requirement& line);

/// Says whether any machine is worse than the first, and what was not judged.
std::string regression_line(const Comparison& comparison);
Document comparison_document(const Comparison& comparison, bool with_bars);
std::vector<JunitSuite> comparison_suites(const Comparison& comparison);

struct Bar {
  std::size_t machine;
  const Metric* metric;
  bool is_comparable;
};

/// The best comes first, and those that were measured otherwise come last.
std::vector<Bar> bars_of(const Row& row);
std::string caveat_text(const Row& row);
Json comparison_json(const Comparison& comparison);
void write_comparison_csv(std::ostream& out, const Comparison& comparison);

/// No list has more than `most_items`.
Document fleet_document(const Fleet& fleet, const FleetVerdict& verdict, std::size_t most_items);
std::string fleet_headline(const Fleet& fleet, const FleetVerdict& verdict);
/// Such as "2026-12-01", or the first and the last day. It is empty where the results have no date.
std::string fleet_dates(const FleetVerdict& verdict);
Json fleet_json(const Fleet& fleet, const FleetVerdict& verdict);
void write_fleet_csv(std::ostream& out, const Fleet& fleet, const FleetVerdict& verdict);
void write_fleet_prometheus(std::ostream& out, const Fleet& fleet, const FleetVerdict& verdict);

/// The bounds, with what the user asked about them.
struct OffloadAnswer {
  Offload plan;
  JobFamily family;
  /// The family's sizes are then those of --size.
  bool is_preset = false;
  std::optional<double> per_second;
  /// The seconds that the user's own code takes.
  std::optional<double> measured;
};

Document offload_document(const OffloadAnswer& answer);
Json offload_json(const OffloadAnswer& answer);

namespace profiling {
/// The answers come last in a terminal, and first on a page, which also lists more threads.
Document profile_document(const Profile& profile, bool is_page);
/// A comparison ends with them.
void add_forecasts(Document& document, const Forecasts& forecasts);
Json forecasts_json(const Forecasts& forecasts);
}  // namespace profiling

}  // namespace hwlimits
