#include <iostream>

#include "cli/commands.hpp"
#include "cli/screen.hpp"
#include "device/discovery.hpp"
#include "inputs/capture.hpp"
#include "judge/facts.hpp"
#include "machine/inventory.hpp"
#include "render/document.hpp"
#include "result/json.hpp"
#include "result/result_json.hpp"
#include "runner/inventory.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

struct InfoArguments {
  std::optional<Path> capture;
  std::optional<Path> replay;
  Format format = Format::text;
};

Result inventory_for(const InfoArguments& given, const Tool& tool) {
  if (given.capture && given.replay) throw BadInput("--capture and --replay exclude each other; give one");
  if (given.replay) return replay_machine(*given.replay);
  Result inventory = new_result(machine_name(), tool);
  const auto ask_cards = [] { return probe_devices({}, true); };
  if (given.capture) return capture_machine(*given.capture, inventory, ask_cards);
  inventory.facts = host_facts(Topology::detect());
  append(inventory.facts, ask_cards());
  return inventory;
}

void print_inventory(Result inventory, Format format) {
  auto& facts = inventory.facts;
  if (format == Format::json) {
    Json list = Json::array();
    for (const auto& fact : facts)
      list.push_back({{"id", fact.id}, {"on", fact.on}, {"value", json_of(fact.value)}});
    return Screen().print_json({{"name", inventory.name}, {"facts", list}});
  }
  std::stable_sort(facts.begin(), facts.end(), [](const Fact& a, const Fact& b) {
    return std::pair(a.on != host, a.on) < std::pair(b.on != host, b.on);
  });
  Document document;
  std::optional<Place> place;
  for (const auto& fact : facts) {
    if (std::exchange(place, fact.on) != fact.on)
      document.add(Heading{fact.on == host ? inventory.name : fact.on.text()});
    document.add(Paragraph{.text = format_fact(fact), .margin = fmt::format("  {:<24}", fact.id)});
  }
  Screen().print(document);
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
  const auto given = std::make_shared<InfoArguments>();
  line.value("--capture", "DIR", "Also save all that was read, without names, for a report of a wrong verdict",
             given->capture);
  line.value("--replay", "DIR", "Show the machine that --capture saved there", given->replay);
  declare_json(line, given->format);
  return [given](const Invocation& invocation) {
    print_inventory(inventory_for(*given, invocation.tool), given->format);
    if (given->capture) std::cerr << "Capture, without names: " << printable(given->capture->string()) << '\n';
    return exit_status::done;
  };
}

}  // namespace

/// The child that runner/inventory.hpp starts.
const Subcommand probe_devices_command{"probe-devices", declare_probe_devices};
const Subcommand info_command{"info", declare_info, "Show this machine's inventory without measuring", "--json"};

}  // namespace hwlimits
