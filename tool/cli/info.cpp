#include <iostream>

#include "cli/commands.hpp"
#include "cli/table.hpp"
#include "judge/facts.hpp"
#include "machine/inventory.hpp"
#include "result/json.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {

int info_command(Format format) {
  auto facts = host_facts(Topology::detect());
  append(facts, probe_devices({}, true));
  if (format == Format::json) {
    Json list = Json::array();
    for (const auto& fact : facts)
      list.push_back({{"id", fact.id}, {"on", fact.on}, {"value", json_of(fact.value)}});
    std::cout << dump({{"name", machine_name()}, {"facts", list}}, 1) << '\n';
    return exit_status::done;
  }
  const Style style = Style::of_standard_output();
  std::stable_sort(facts.begin(), facts.end(), [](const Fact& a, const Fact& b) {
    return std::pair(a.on != host, a.on) < std::pair(b.on != host, b.on);
  });
  std::string place;
  for (const auto& fact : facts) {
    if (fact.on != place)
      std::cout << (place.empty() ? "" : "\n") << style.bold(printable(fact.on == host ? machine_name() : fact.on))
                << '\n';
    place = fact.on;
    std::cout << wrap(fmt::format("  {:<24}", fact.id), format_fact(fact), style);
  }
  return exit_status::done;
}

}  // namespace hwlimits
