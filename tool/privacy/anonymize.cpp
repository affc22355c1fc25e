// Arguments are kept only where they are known to be harmless, so that what a later version adds is
// dropped.
#include "privacy/anonymize.hpp"

#include <fmt/format.h>

#include "judge/facts.hpp"
#include "support/hostlist.hpp"
#include "support/pattern.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

bool lists_nodes(const std::string& condition) { return condition == "partner" || condition == "partners"; }

bool in_list(const char* list, const std::string& word) { return contains(split(list, ' '), word); }

/// Conditions and evidence have no table, so these go by their names.
bool identifies(const std::string& key) {
  const auto parts = split(replaced(lower_case(key), ".", "_"), '_');
  return std::any_of(parts.begin(), parts.end(), [](const std::string& part) {
    return in_list(
        "serial uuid guid host hosts hostname user username uid address ip mac path dir directory folder hop job "
        "account launcher command case",
        part);
  });
}

/// Gives the adapter of a port's place, such as "mlx5_0" of "port:mlx5_0:1", and nothing for any other place.
std::optional<std::string> adapter_at(const Place& place) {
  static const Pattern port_number(R"(:\d*$)");
  const Place port = place.kind() == Place::Kind::node ? place.within_node() : place;
  return port.kind() == Place::Kind::port ? std::optional(port_number.replace(port.name(), "")) : std::nullopt;
}

/// As the kernel or a driver names one: eth0, enp65s0f1 or mlx5_0. Any other name may be a site's own, or hold an
/// address, as enx0a1b2c3d4e5f does.
bool is_usual_adapter(const std::string& name) {
  static const Pattern usual(
      "(eth|em|en[osp]|enP|ib[osp]?|ibP|roce[osp]|roceP|rdmap|mlx|hfi|qib|irdma|bnxt_re|efa_|cxi|hsn|rxe|siw)"
      "([0-9][0-9_dfnpsuv]*)?");
  return usual.matches(replaced(name, "_bond", ""));
}

/// A flag's value goes unless it is a quantity, a device or one of our own words.
std::vector<std::string> harmless_command(const std::vector<std::string>& command, const Result& result) {
  const auto is_ours = [&](const std::string& word) {
    return in_list("hwlimits run check health import slurm-stage cpu memory disk gpu mpi", word) ||
           std::any_of(result.benchmarks.begin(), result.benchmarks.end(),
                       [&](const auto& run) { return run.id == word; });
  };
  std::vector<std::string> kept;
  for (std::size_t i = 0; i < command.size(); ++i) {
    const std::string flag = command[i].substr(0, command[i].find('='));
    const bool has_value_next = flag == command[i] && i + 1 < command.size();
    if (in_list("--max-memory --device --timeout --gpu-memory-peak --sustain --burn --passes --within", flag)) {
      kept.push_back(command[i]);
      if (has_value_next) kept.push_back(command[++i]);
    } else if (in_list("-o --output --name --dir --launcher --junit --html --support", flag)) {
      i += has_value_next ? 1 : 0;
    } else if (in_list("--quick --full", flag) || is_ours(command[i])) {
      kept.push_back(command[i]);
    }
  }
  return kept;
}

/// It may be one, a hostlist or a path of them, or a part of those.
bool is_stand_in(const std::string& text) {
  static const Pattern stem("^(node|switch|adapter|kind)|[,.](node|switch)");
  const std::string numbers = stem.replace(text, "");
  return numbers != text && numbers.find_first_not_of("0123456789[]-,.:") == std::string::npos &&
         !is_digit(text[0]);
}

/// Gives the part of an imported figure's id that a user chose, after `tool`. It may have been a path or a host.
std::optional<std::string> users_part_of(const std::string& id, std::string_view tool) {
  if (!id.starts_with(tool)) return {};
  return id.substr(tool.size(), id.find('.', tool.size()) - tool.size());
}

constexpr std::string_view before_job = "fio.";
constexpr std::string_view before_case = "google_benchmark.";

template <class AnyResult, class Visit>
void for_each_figure_id(AnyResult& result, Visit visit) {
  for (auto& metric : result.metrics) visit(metric.id);
  for (auto& gap : result.unmeasured) visit(gap.id);
  for (auto& spec : result.descriptions) visit(spec.id);
}

void number_in_order(std::map<std::string, std::string>& stand_ins, const std::string& stem) {
  std::vector<std::string> names;
  for (const auto& name : stand_ins) names.push_back(name.first);
  std::sort(names.begin(), names.end(), natural_less);
  for (std::size_t i = 0; i < names.size(); ++i)
    stand_ins[names[i]] = fmt::format("{}{:0{}}", stem, i + 1, std::to_string(names.size()).size());
}

template <class AnyResult, class Visit>
void for_each_place(AnyResult& result, Visit visit) {
  const auto all = [&](auto& records) {
    for (auto& record : records) visit(record.on);
  };
  all(result.facts);
  all(result.benchmarks);
  all(result.metrics);
  all(result.curves);
  all(result.unmeasured);
  all(result.findings);
}

void for_each_fields(Result& result, const std::function<void(Fields&)>& visit) {
  for (auto& metric : result.metrics) visit(metric.conditions);
  for (auto& curve : result.curves) visit(curve.conditions);
  for (auto& finding : result.findings) visit(finding.evidence);
}

}  // namespace

void Anonymizer::add_machine(const std::string& name) {
  if (names_.try_emplace(name).second) secrets_.add_host(name);
}

void Anonymizer::learn_from_place(const Place& on) {
  for (const auto& end : on.ends()) {
    if (end.kind() == Place::Kind::node) add_machine(end.name());
    const auto adapter = adapter_at(end);
    if (adapter && !is_usual_adapter(*adapter) && adapters_.try_emplace(*adapter).second) secrets_.add(*adapter);
  }
}

void Anonymizer::learn_from_command(const Result& result) {
  const auto& command = result.tool.command;
  const auto kept = harmless_command(command, result);
  for (std::size_t i = 0; i < command.size(); ++i) {
    const std::string& word = command[i];
    secrets_.add_users_in(word);
    if (contains(kept, word)) continue;
    const std::string value =
        word.starts_with('-') ? word.substr(std::min(word.find('='), word.size() - 1) + 1) : word;
    secrets_.add(value);
    if (word.starts_with("--launcher=") || (i > 0 && command[i - 1] == "--launcher")) secrets_.add_launcher(value);
  }
}

void Anonymizer::learn(const Result& result) {
  const bool is_machine = result.fact("slurm.nodes") == nullptr && result.name != "links";
  if (is_machine) add_machine(result.name);
  for_each_place(result, [&](const Place& on) { learn_from_place(on); });
  for (const auto& metric : result.metrics) {
    for (const auto& [key, value] : metric.conditions) {
      if (lists_nodes(key)) {
        for (const auto& node : split(value.text(), ',')) add_machine(node);
      }
      if (!value.number() && identifies(key)) secrets_.add(value.text());
      if (!value.number()) secrets_.add_private_words_in(value.text());
    }
  }
  for_each_figure_id(result, [&](const std::string& id) {
    if (const auto job = users_part_of(id, before_job)) jobs_.try_emplace(*job);
    if (const auto name = users_part_of(id, before_case)) cases_.try_emplace(*name);
  });
  for (const auto& fact : result.facts) {
    secrets_.add_users_in(fact.value.text());
    if (spec_of(fact.id).privacy != Privacy::none) secrets_.add_private_words_in(fact.value.text());
    if (fact.id == "mpi.hosts" || fact.id == "slurm.nodes") {
      for (const auto& node : names_in_hostlist(fact.value.text())) add_machine(node);
    } else if (fact.id == "slurm.switches") {
      for (const auto& name : split(fact.value.text(), '.')) {
        if (switches_.try_emplace(name).second) secrets_.add(name);
      }
    } else if (fact.id == "slurm.configured") {
      kinds_.try_emplace(fact.value.text());
    } else if (spec_of(fact.id).privacy == Privacy::secret && !fact.value.number()) {
      secrets_.add(fact.value.text());
    }
  }
  learn_from_command(result);
  for (const auto& run : result.benchmarks) secrets_.add_users_in(run.reason);
  for (const auto& gap : result.unmeasured) secrets_.add_users_in(gap.reason);
}

void Anonymizer::number_names(const std::string& stem) {
  number_in_order(names_, stem);
  number_in_order(switches_, "switch");
  number_in_order(adapters_, "adapter");
  number_in_order(kinds_, "kind");
  number_in_order(jobs_, "job");
  number_in_order(cases_, "case");
}

std::string Anonymizer::id_for(const std::string& id) const {
  for (const auto& [tool, names] : {std::pair{before_job, &jobs_}, {before_case, &cases_}}) {
    const auto name = users_part_of(id, tool);
    if (name && names->contains(*name) && !kept_ids_.contains(id))
      return fmt::format("{}{}{}", tool, names->at(*name), id.substr(tool.size() + name->size()));
  }
  return id;
}

/// In a text such as "RDMA over NAME", by which `health` finds the port.
std::string Anonymizer::with_adapter_numbered(const std::string& transport) const {
  const std::size_t name = transport.rfind(' ') + 1;
  const auto adapter = adapters_.find(transport.substr(name));
  return adapter == adapters_.end() ? transport : transport.substr(0, name) + adapter->second;
}

void Anonymizer::rename(Fields& fields) const {
  for (auto& [key, value] : fields) {
    auto* text = std::get_if<std::string>(&value.data);
    if (text == nullptr) continue;
    if (lists_nodes(key)) {
      auto nodes = split(*text, ',');
      for (auto& node : nodes) node = names_.contains(node) ? names_.at(node) : with_adapter_numbered(node);
      *text = join(nodes, ",");
    } else {
      *text = with_adapter_numbered(*text);
    }
  }
}

void Anonymizer::rename(Fact& fact) const {
  auto* text = std::get_if<std::string>(&fact.value.data);
  if (text == nullptr) return;
  if (fact.id == "slurm.nodes") {
    auto nodes = names_in_hostlist(*text);
    for (auto& node : nodes) node = names_.at(node);
    *text = format_hostlist(nodes);
  } else if (fact.id == "slurm.switches") {
    auto path = split(*text, '.');
    for (auto& name : path) name = switches_.at(name);
    *text = join(path, ".");
  } else {
    *text = fact.id == "slurm.configured" ? kinds_.at(*text) : with_adapter_numbered(*text);
  }
}

void Anonymizer::scrub(Value& value) const {
  if (auto* text = std::get_if<std::string>(&value.data); text != nullptr && !is_stand_in(*text))
    *text = secrets_.scrub(*text);
  if (auto* list = std::get_if<Value::List>(&value.data))
    std::transform(list->begin(), list->end(), list->begin(),
                   [&](const std::string& item) { return secrets_.scrub(item); });
}

void Anonymizer::scrub(Fields& fields) const {
  std::erase_if(fields, [](const auto& field) { return identifies(field.first); });
  for (auto& [key, value] : fields) {
    if (!in_list("cause placement imported_from memory metric metrics", key)) scrub(value);
  }
}

void Anonymizer::scrub(Fact& fact) const {
  if (fact.id == "os.kernel") {
    // Who builds a kernel may put a name after its version.
    const std::string text = fact.value.text();
    const std::size_t end = text.find_first_not_of("0123456789.");
    if (end != std::string::npos && secrets_.occur_in(text.substr(end))) fact.value = text.substr(0, end);
  } else if (spec_of(fact.id).privacy != Privacy::none) {
    scrub(fact.value);
  }
}

Place Anonymizer::place_for(const Place& on) const {
  if (const auto ends = on.ends(); ends.size() > 1) return Place::pair(place_for(ends[0]), place_for(ends[1]));
  if (on.kind() == Place::Kind::node) return place_for(on.within_node()).in_node(names_.at(on.name()));
  const auto number = adapters_.find(adapter_at(on).value_or(""));
  return number == adapters_.end() ? on : Place::port(number->second + on.name().substr(number->first.size()));
}

Result Anonymizer::renamed(Result result) const {
  if (names_.contains(result.name)) result.name = names_.at(result.name);
  result.tool.command = harmless_command(result.tool.command, result);
  for_each_place(result, [&](Place& on) { on = place_for(on); });
  // No rule reads a fact that this version does not know, and it may hold anything.
  std::erase_if(result.facts, [](const Fact& fact) { return spec_of(fact.id).id.empty(); });
  for (auto& fact : result.facts) rename(fact);
  for (auto& run : result.benchmarks) run.reason = secrets_.scrub(run.reason);
  for (auto& gap : result.unmeasured) {
    // A failed case's reason is in its program's own words.
    gap.reason = gap.id.starts_with(before_case) ? "it failed" : secrets_.scrub(gap.reason);
  }
  for (auto& finding : result.findings) finding.message = secrets_.scrub(finding.message);
  for_each_figure_id(result, [&](std::string& id) { id = id_for(id); });
  for_each_fields(result, [&](Fields& fields) { rename(fields); });
  return result;
}

Result Anonymizer::stripped(Result result) const {
  std::erase_if(result.facts, [](const Fact& fact) { return spec_of(fact.id).privacy == Privacy::secret; });
  for (auto& fact : result.facts) scrub(fact);
  for_each_fields(result, [&](Fields& fields) { scrub(fields); });
  // A support file's profile names the vendor's program and its functions.
  if (result.check) result.check->profile.clear();
  result.is_anonymized = true;
  return result;
}

std::string Anonymizer::without_names(const std::string& sentence) const {
  return replaced(secrets_.remove_learnt(sentence, is_stand_in), " ([removed])", "");
}

Health Anonymizer::without_names(Health health) const {
  for (auto& check : health.checks) {
    for (auto* text : {&check.basis, &check.problem, &check.advice}) *text = without_names(*text);
    if (check.value) scrub(*check.value);
    scrub(check.evidence);
  }
  return health;
}

}  // namespace hwlimits
