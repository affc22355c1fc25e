#include <iostream>

#include "cli/commands.hpp"
#include "device/discovery.hpp"
#include "judge/facts.hpp"
#include "machine/inventory.hpp"
#include "render/table.hpp"
#include "result/json.hpp"
#include "result/result_json.hpp"
#include "runner/inventory.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

int print_inventory(Format format) {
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

Action declare_probe_devices(CommandLine& line) {
  const auto devices = std::make_shared<std::vector<std::string>>();
  const auto lists_all = std::make_shared<bool>(false);
  line.repeated("--device", "ID", "", *devices);
  line.flag("--all", "", *lists_all);
  return [=](const Invocation&) {
    Result result;
    result.facts = device_facts(*devices, *lists_all);
    std::cout << to_json(result);
    return exit_status::done;
  };
}

Action declare_info(CommandLine& line) {
  const auto format = std::make_shared<Format>(Format::text);
  declare_json(line, *format);
  return [format](const Invocation&) { return print_inventory(*format); };
}

}  // namespace

/// The child that runner/inventory.hpp starts.
const Subcommand probe_devices_command{"probe-devices", declare_probe_devices};
const Subcommand info_command{"info", declare_info, "Show this machine's inventory without measuring", "--json"};

}  // namespace hwlimits
