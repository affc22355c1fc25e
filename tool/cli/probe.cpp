#include <iostream>

#include "cli/commands.hpp"
#include "device/discovery.hpp"
#include "machine/process.hpp"
#include "result/result_json.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {

int probe_command(const std::vector<std::string>& devices, bool list_all) {
  Result result;
  result.facts = device_facts(devices, list_all);
  std::cout << to_json(result);
  return exit_status::done;
}

std::vector<Fact> probe_devices(const std::vector<std::string>& devices, bool list_all) {
  std::vector<std::string> command{own_executable(), "probe-devices"};
  for (const auto& id : devices) command.push_back("--device=" + id);
  if (list_all) command.emplace_back("--all");
  const Outcome outcome = Child(command).finish(120);
  if (outcome.succeeded()) return result_in(outcome.output, "the device probe").facts;
  constexpr std::string_view lead = "hwlimits: ";
  if (const auto message = outcome.errors.rfind(lead);
      outcome.exit_status == exit_status::bad_input && message != std::string::npos) {
    throw BadInput("{}", trim(outcome.errors.substr(message + lead.size())));
  }
  return {{"gpu.probe_fault", host,
           "a GPU driver's probe " + outcome.describe() + "; --device loads one back end only"}};
}

Result result_in(const std::string& output, const std::string& source) {
  const auto start = output.find(R"({"format": "hwlimits-result")");
  const auto end = output.rfind("]}\n");
  if (start == std::string::npos || end == std::string::npos) throw Error("{} printed no result", source);
  return parse_result(std::string_view(output).substr(start, end + 2 - start), source);
}

}  // namespace hwlimits
