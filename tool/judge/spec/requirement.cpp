// One line of a spec, from what a person typed. Whatever could mean two things is refused.
#include <array>
#include <cmath>

#include "judge/spec/spec.hpp"
#include "support/error.hpp"
#include "support/pattern.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace hwlimits {
namespace {

std::optional<Relation> take_operator(std::string& text) {
  for (const auto& [slip, meant] : {std::pair{"=>", ">="}, {"=<", "<="}}) {
    if (text.starts_with(slip)) throw BadInput(R"("{}" is no operator; write "{}")", slip, meant);
  }
  static const std::vector<std::pair<std::string, Relation>> operators{
      {">=", Relation::at_least}, {"≥", Relation::at_least}, {"⩾", Relation::at_least}, {"<=", Relation::at_most},
      {"≤", Relation::at_most},   {"⩽", Relation::at_most},  {"==", Relation::equal},   {">", Relation::above},
      {"<", Relation::below},     {"=", Relation::equal}};
  for (const auto& [symbol, relation] : operators) {
    if (!text.starts_with(symbol)) continue;
    text = trim(text.substr(symbol.size()));
    return relation;
  }
  return {};
}

Relation usual_relation(Better better) {
  if (better == Better::neither) return Relation::equal;
  return better == Better::higher ? Relation::at_least : Relation::at_most;
}

void read_number(Requirement& line) {
  const MetricSpec& spec = line.term.spec;
  const bool is_bare = line.typed.find_first_not_of("0123456789.eE+") == std::string::npos && !line.typed.empty();
  const std::string written_unit = display_unit(spec);
  const bool needs_unit = spec.unit != unit::number && (spec.unit != unit::rate || written_unit == unit::transfers);
  if (is_bare && needs_unit)
    throw BadInput(R"({} has no unit; write one, such as "{} {}")", line.typed, line.typed,
                   usual_symbol(written_unit));
  // Read as minutes, a slip for ms would pass every machine.
  if (spec.unit == unit::seconds && lower_case(line.typed).ends_with('m'))
    throw BadInput(R"("{}" could mean minutes or milliseconds; write "min" or "ms")", line.typed);
  const bool is_lanes = spec.id == "pcie.width" && lower_case(line.typed).starts_with('x');
  line.bound = parse_quantity(line.typed.substr(is_lanes ? 1 : 0), written_unit);
  if (line.term.is(FactType::count) && spec.unit == unit::number && line.bound != std::round(line.bound))
    throw BadInput("{} is no whole number; write a count, such as 4", line.typed);
  if (spec.is_share && line.bound > 1) throw BadInput(R"(this is a share from 0 to 1; write "{}%")", line.typed);
  if (line.bound == 0 && line.relation == Relation::at_least)
    throw BadInput("every machine has at least 0; write the real bound, or remove the line");
}

/// A bound the wrong way round passes the worst machines, so it is taken for a slip.
void check_direction(const Requirement& line) {
  const Better better = line.term.spec.better;
  if (!line.term.is_metric() || better == Better::neither) return;
  const bool upward = line.relation == Relation::at_least || line.relation == Relation::above;
  if (line.relation != Relation::equal && upward == (better == Better::higher)) return;
  throw BadInput(
      R"({} is better here, and {}; write "{} {}")", name_of(better),
      line.relation == Relation::equal ? "a measurement is never exact" : "this bound points the other way",
      better == Better::higher ? ">=" : "<=", line.typed);
}

}  // namespace

const char* symbol_of(Relation relation) {
  constexpr std::array symbols{">=", ">", "<=", "<", "=="};
  return symbols.at(static_cast<std::size_t>(relation));
}

std::string Requirement::text() const {
  const bool is_named = term.is(FactType::text) || term.is(FactType::list) || term.is(FactType::flag);
  return is_named ? join(words, term.is(FactType::list) ? ", " : " or ") : symbol_of(relation) + (" " + typed);
}

std::vector<std::int64_t> version_numbers(std::string_view version) {
  std::vector<std::int64_t> numbers;
  for (const auto& part : split(version.substr(0, version.find_first_not_of("0123456789.")), '.')) {
    const auto number = leading_integer(part);
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

Requirement parse_requirement(const Term& term, const std::string& text) {
  Requirement line{.term = term, .typed = trim(with_plain_spaces(text))};
  const auto relation = take_operator(line.typed);
  if (line.typed.empty()) throw BadInput("the value is empty; write the bound, or remove the line");
  line.relation = relation.value_or(usual_relation(term.spec.better));
  switch (term.is_metric() ? FactType::quantity : term.fact->type) {
    case FactType::version:
      if (line.typed.starts_with('v')) line.typed.erase(0, 1);
      static const Pattern dotted_numbers(R"([0-9.]+)");
      if (!dotted_numbers.matches(line.typed) || ("." + line.typed + ".").find("..") != std::string::npos ||
          version_numbers(line.typed).empty()) {
        throw BadInput(R"("{}" is no version; write numbers with dots, such as ">= 535.104")", line.typed);
      }
      line.words = {line.typed};
      break;
    case FactType::text:
    case FactType::list:
    case FactType::flag:
      if (relation.value_or(Relation::equal) != Relation::equal || line.typed.starts_with("!="))
        throw BadInput(
            R"(this is a name, which has no order; write it without an operator, or list several as ["a", "b"])");
      line.relation = Relation::equal;
      line.words = term.is(FactType::list) ? split(replaced(line.typed, ",", " "), ' ') : std::vector{line.typed};
      if (line.words.empty()) throw BadInput("no name is given; write one, or remove the line");
      if (term.is(FactType::flag) && !contains(std::array{"yes", "no"}, line.typed))
        throw BadInput("write true or false, without quotes");
      if (term.spec.id == "gpu.kind" && !contains(std::array{"discrete", "integrated"}, lower_case(line.typed)))
        throw BadInput(R"("{}" is no kind of GPU; write "discrete" or "integrated")", line.typed);
      break;
    default:
      read_number(line);
      check_direction(line);
  }
  return line;
}

}  // namespace hwlimits
