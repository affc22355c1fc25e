// Facts and arguments are kept only where they are known to be harmless, so that what a later version adds is
// dropped. Free text cannot be treated so: it loses the names that were learnt, and whatever looks like a path or
// an address.
#include "judge/anonymize.hpp"

#include <fmt/format.h>

#include "support/error.hpp"
#include "support/hostlist.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

constexpr const char* removed = "[removed]";
constexpr const char* delimiters = " \t\n\"'`()[]<>,;=";

bool in_list(const char* list, const std::string& word) { return contains(split(list, ' '), word); }

bool describes_hardware(const std::string& id) {
  return in_list(
      "cpu.model cpu.architecture cpu.allowed cpu.governor cpu.frequency_driver cpu.microcode cpu.features "
      "ram.speed os.name os.kernel os.glibc os.huge_pages machine.vendor machine.product machine.bios "
      "disk.file_system disk.backing gpu.name gpu.kind gpu.architecture gpu.driver mpi.library mpi.binding "
      "mpi.link.rounds run.effort slurm.partial",
      id);
}

bool identifies(const std::string& key) {
  const auto parts = split(replaced(lower_case(key), ".", "_"), '_');
  return std::any_of(parts.begin(), parts.end(), [](const std::string& part) {
    return in_list(
        "serial uuid guid host hosts hostname user username uid address ip mac path dir directory folder hop job "
        "account",
        part);
  });
}

bool looks_private(std::string_view word) {
  while (word.ends_with('.') || word.ends_with(':')) word.remove_suffix(1);
  const auto count = [&](char letter) { return std::count(word.begin(), word.end(), letter); };
  const auto only = [&](const char* letters) { return word.find_first_not_of(letters) == std::string_view::npos; };
  const bool is_path =
      (word.size() > 1 && word.starts_with('/') && word != "/s") || word.starts_with("~") ||
      word.starts_with("./") || word.find(":/") != std::string_view::npos || count('/') > 1 || count('\\') > 0 ||
      (count('/') == 1 && !word.ends_with("/s") && word != "I/O" && word != "N/A" && !word.ends_with("/cycle"));
  const bool is_address = (count('.') >= 3 && only("0123456789.:")) ||
                          (count(':') >= 2 && only("0123456789abcdefABCDEF:.%")) || count('@') > 0;
  return is_path || is_address || (count('-') >= 4 && word.size() >= 36);
}

/// A flag's value goes unless it is a quantity, a device or one of our own words.
std::vector<std::string> harmless_command(const std::vector<std::string>& command, const Result& result) {
  const auto is_ours = [&](const std::string& word) {
    return in_list("hwlimits run check import slurm-stage cpu memory disk gpu mpi", word) ||
           std::any_of(result.benchmarks.begin(), result.benchmarks.end(),
                       [&](const auto& run) { return run.id == word; });
  };
  std::vector<std::string> kept;
  for (std::size_t i = 0; i < command.size(); ++i) {
    const std::string flag = command[i].substr(0, command[i].find('='));
    const bool has_value_next = flag == command[i] && i + 1 < command.size();
    if (in_list("--max-memory --device --timeout --gpu-memory-peak --sustain --passes", flag)) {
      kept.push_back(command[i]);
      if (has_value_next) kept.push_back(command[++i]);
    } else if (in_list("-o --output --name --dir --launcher --junit", flag)) {
      i += has_value_next ? 1 : 0;
    } else if (in_list("--quick --full", flag) || is_ours(command[i])) {
      kept.push_back(command[i]);
    }
  }
  return kept;
}

bool is_word_part(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || (letter & 0x80) != 0;
}

std::string with_word_replaced(const std::string& text, const std::string& word, const std::string& stand_in) {
  std::string changed;
  std::size_t copied = 0;
  for (std::size_t at = 0; !word.empty() && (at = text.find(word, at)) != std::string::npos;) {
    const std::size_t end = at + word.size();
    const bool whole = (at == 0 || !is_word_part(text[at - 1])) && (end == text.size() || !is_word_part(text[end]));
    if (whole) changed.append(text, copied, at - copied).append(stand_in);
    if (whole) copied = end;
    at = whole ? end : at + 1;
  }
  return changed.append(text, copied);
}

std::vector<std::string> nodes_in(const std::string& hostlist) {
  try {
    return parse_hostlist(hostlist);
  } catch (const BadInput&) {
    return {hostlist};
  }
}

template <class Visit>
void for_each_place(Result& result, Visit visit) {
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

}  // namespace

void Anonymizer::learn_from_text(const std::string& text) {
  for (const std::string home : {"/home/", "/Users/", "/users/", "/u/", "/scratch/", "~"}) {
    for (std::size_t at = 0; (at = text.find(home, at)) != std::string::npos;) {
      at += home.size();
      const std::string user = text.substr(at, text.find_first_of(std::string("/:") + delimiters, at) - at);
      if (user.size() > 1) secrets_.insert(user);
    }
  }
}

void Anonymizer::learn(const Result& result) {
  const bool is_machine = result.fact("slurm.nodes") == nullptr && result.name != "links";
  if (is_machine) names_.try_emplace(result.name);
  Result places = result;
  for_each_place(places, [&](const std::string& on) {
    for (const auto& end : split(on, '>')) {
      if (end.starts_with("node:")) names_.try_emplace(end.substr(5));
    }
  });
  for (const auto& fact : result.facts) {
    learn_from_text(fact.value.text());
    if (fact.id == "mpi.hosts" || fact.id == "slurm.nodes") {
      for (const auto& node : nodes_in(fact.value.text())) names_.try_emplace(node);
    } else if (identifies(fact.id) && fact.value.text().size() > 1) {
      secrets_.insert(fact.value.text());
    }
  }
  const auto kept = harmless_command(result.tool.command, result);
  for (const auto& word : result.tool.command) {
    learn_from_text(word);
    const std::string value =
        word.starts_with('-') ? word.substr(std::min(word.find('='), word.size() - 1) + 1) : word;
    if (!contains(kept, word) && value.size() > 1) secrets_.insert(value);
    // A launcher names hosts.
    const auto parts = split(replaced(value, "=", " "), ' ');
    for (std::size_t i = 1; i < parts.size(); ++i) {
      if (!in_list("-H --host -host -hosts --hosts -w --nodelist", parts[i - 1])) continue;
      for (const auto& node : nodes_in(parts[i])) secrets_.insert(node.substr(0, node.find(':')));
    }
  }
  for (const auto& run : result.benchmarks) learn_from_text(run.reason);
  for (const auto& gap : result.unmeasured) learn_from_text(gap.reason);
}

void Anonymizer::number_names(const std::string& stem) {
  std::vector<std::string> names;
  for (const auto& name : names_) names.push_back(name.first);
  std::sort(names.begin(), names.end(), natural_less);
  for (std::size_t i = 0; i < names.size(); ++i)
    names_[names[i]] = fmt::format("{}{:0{}}", stem, i + 1, std::to_string(names.size()).size());
}

std::string Anonymizer::scrub(const std::string& text) const {
  std::string clean = text;
  // Names with spaces first, which the split into words would miss.
  for (const auto& secret : secrets_) {
    if (secret.find_first_of(delimiters) != std::string::npos) clean = with_word_replaced(clean, secret, removed);
  }
  for (const auto& name : names_) {
    if (name.first.find_first_of(delimiters) != std::string::npos)
      clean = with_word_replaced(clean, name.first, removed);
  }
  std::string scrubbed;
  for (std::size_t at = 0; at < clean.size();) {
    const std::size_t end = std::min(clean.find_first_of(delimiters, at), clean.size());
    const std::string word = clean.substr(at, end - at);
    // A name can be a part of a word, as in "node7:1234" or "node7.example.org".
    bool is_known = false;
    for (std::size_t from = 0; from < word.size() && word.size() < 300 && !is_known; ++from) {
      for (std::size_t to = from + 1; to <= word.size() && (from == 0 || !is_word_part(word[from - 1])); ++to) {
        if (to == word.size() || !is_word_part(word[to]))
          is_known = is_known || secrets_.contains(word.substr(from, to - from)) ||
                     names_.contains(word.substr(from, to - from));
      }
    }
    const std::size_t stop = word.find_last_not_of(".:") + 1;
    scrubbed += is_known || word.size() >= 300 || looks_private(word) ? removed + word.substr(stop) : word;
    scrubbed += clean.substr(end, 1);
    at = end + 1;
  }
  return scrubbed;
}

void Anonymizer::scrub(Fields& fields) const {
  std::erase_if(fields, [](const auto& field) { return identifies(field.first); });
  for (auto& [key, value] : fields) {
    if (in_list("cause placement imported_from memory metric metrics", key)) continue;
    if (auto* text = std::get_if<std::string>(&value.data)) *text = scrub(*text);
    if (auto* list = std::get_if<Value::List>(&value.data))
      std::transform(list->begin(), list->end(), list->begin(), [&](const auto& item) { return scrub(item); });
  }
}

std::string Anonymizer::place_for(const std::string& on) const {
  auto ends = split(on, '>');
  for (auto& end : ends) {
    if (end.starts_with("node:")) end = "node:" + names_.at(end.substr(5));
  }
  return join(ends, ">");
}

Result Anonymizer::apply(Result result) const {
  if (names_.contains(result.name)) result.name = names_.at(result.name);
  result.tool.command = harmless_command(result.tool.command, result);
  for_each_place(result, [&](std::string& on) { on = place_for(on); });
  std::erase_if(result.facts, [](const Fact& fact) {
    const bool is_text = std::holds_alternative<std::string>(fact.value.data) ||
                         std::holds_alternative<Value::List>(fact.value.data);
    const bool explains = fact.id.starts_with("gpu.backend.") || fact.id.ends_with("_reason") ||
                          in_list("mpi.transport gpu.probe_fault slurm.nodes", fact.id);
    return identifies(fact.id) || (is_text && !explains && !describes_hardware(fact.id));
  });
  for (auto& fact : result.facts) {
    auto* text = std::get_if<std::string>(&fact.value.data);
    if (text == nullptr || describes_hardware(fact.id)) continue;
    if (fact.id != "slurm.nodes") {
      *text = scrub(*text);
      continue;
    }
    auto nodes = nodes_in(*text);
    for (auto& node : nodes) node = names_.at(node);
    *text = format_hostlist(nodes);
  }
  for (auto& run : result.benchmarks) run.reason = scrub(run.reason);
  for (auto& gap : result.unmeasured) gap.reason = scrub(gap.reason);
  for (auto& metric : result.metrics) scrub(metric.conditions);
  for (auto& curve : result.curves) scrub(curve.conditions);
  for (auto& finding : result.findings) {
    finding.message = scrub(finding.message);
    scrub(finding.evidence);
  }
  return result;
}

}  // namespace hwlimits
