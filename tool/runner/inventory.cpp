#include "machine/inventory.hpp"
#include "runner/inventory.hpp"

#include <array>
#include <ctime>

#include "machine/process.hpp"
#include "machine/programs.hpp"
#include "machine/ratings.hpp"
#include "machine/scratch.hpp"
#include "result/result_json.hpp"
#include "support/error.hpp"
#include "support/exit_status.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", std::gmtime(&now));
  return text.data();
}

const char* effort_name(Effort effort) {
  if (effort == Effort::quick) return "quick";
  return effort == Effort::full ? "full" : "default";
}

/// A folder that cannot be examined gives nothing, and the disk's benchmarks say why.
std::vector<Fact> free_space_in(const Path& folder) try {
  const FileSystem disk = FileSystem::at(folder);
  if (disk.in_memory) return {};
  return {{"disk.free", host, disk.free}};
} catch (const Skip&) {
  return {};
}

}  // namespace

Result new_result(const std::string& name, const Tool& tool) {
  Result result;
  result.name = name;
  result.started = utc_now();
  result.tool = tool;
  return result;
}

Result take_inventory(const RunRequest& request, const Topology& topology, bool with_devices) {
  Result result = new_result(request.name.value_or(machine_name()), request.tool);
  result.facts = host_facts(topology);
  append(result.facts, drive_facts(request.options.directory));
  append(result.facts, free_space_in(request.options.directory));
  result.set({"run.effort", host, effort_name(request.options.effort)});
  // This machine's cards say nothing of another's, and drivers that use hwloc themselves would misread it.
  if (!topology.is_this_machine) {
    result.set({"gpu.absent_reason", host, "GPUs are not planned for another machine's topology"});
  } else if (with_devices) {
    append(result.facts, probe_devices(request.options.devices, false, request.limit));
  }
  return result;
}

std::vector<Fact> probe_devices(const std::vector<std::string>& devices, bool list_all,
                                const std::optional<TimeLimit>& limit) {
  std::vector<std::string> command{own_executable().string(), "probe-devices"};
  for (const auto& id : devices) command.push_back("--device=" + id);
  if (list_all) command.emplace_back("--all");
  const Outcome outcome = Child(command).finish(within(limit, 120));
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
