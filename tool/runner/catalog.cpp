#include "runner/catalog.hpp"

#include <algorithm>
#include <deque>
#include <iostream>
#include <set>

#include "machine/process.hpp"
#include "machine/programs.hpp"
#include "protocol/mpi_metrics.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

constexpr std::string_view prefix = "hwlimits-";

std::ptrdiff_t rank_of(const Entry& entry) {
  static const std::vector<std::string> order{"cpu", "memory", "disk", "gpu", "mpi", cluster_topic};
  return std::find(order.begin(), order.end(), entry.description.topic) - order.begin();
}

/// Results and reports are named hwlimits-* too.
bool is_benchmark(const Path& file) { return file.filename().string().starts_with(prefix) && program_name(file); }

/// Those beside this program, and then those in the folders of HWLIMITS_PATH. The first of a name counts.
std::vector<Path> installed_binaries() {
  std::vector<Path> folders{own_executable().parent_path()};
  for (const auto& folder : split(environment("HWLIMITS_PATH"), path_separator())) {
    if (has_folder(folder)) {
      folders.push_back(full_path(folder));
    } else if (static std::set<std::string> said; said.insert(folder).second) {
      std::cerr << "HWLIMITS_PATH: " << printable(folder) << " is not a folder, and is left out\n";
    }
  }
  std::vector<Path> binaries;
  std::set<Path> names;
  for (const auto& folder : folders) {
    for (const auto& file : list_folder(folder)) {
      if (is_benchmark(file) && names.insert(file.filename()).second) binaries.push_back(file);
    }
  }
  return binaries;
}

std::vector<std::string> describe_command(const Path& binary, const std::vector<std::string>& flags) {
  std::vector<std::string> command{binary.string(), "--describe"};
  append(command, flags);
  return command;
}

Entry entry_from(const Path& binary, Child& asked) {
  const Outcome outcome = asked.finish(30);
  try {
    if (!outcome.succeeded()) throw Error("{}", outcome.describe());
    return {binary, parse_description(outcome.output)};
  } catch (const Error& error) {
    Entry entry{binary, {}, error.what()};
    entry.description.id = binary.stem().string().substr(prefix.size());
    entry.description.topic = entry.description.id.substr(0, entry.description.id.find('-'));
    // The loader's status for a missing library, as when the MPI module is not loaded.
    if (entry.description.topic == "mpi" && outcome.exit_status == 127)
      entry.description.plan.skip =
          "its MPI library cannot be loaded (" + std::exchange(entry.fault, "") + "); install or load it";
    return entry;
  }
}

/// In the order that they run. It asks `at_once` binaries side by side.
std::vector<Entry> installed_entries(const std::vector<std::string>& flags, std::size_t at_once) {
  const auto binaries = installed_binaries();
  std::vector<Entry> entries;
  while (entries.size() < binaries.size()) {
    std::deque<Child> children;
    const std::size_t end = std::min(entries.size() + at_once, binaries.size());
    for (std::size_t i = entries.size(); i < end; ++i) children.emplace_back(describe_command(binaries[i], flags));
    for (auto& child : children) entries.push_back(entry_from(binaries[entries.size()], child));
  }
  std::stable_sort(entries.begin(), entries.end(),
                   [](const Entry& a, const Entry& b) { return rank_of(a) < rank_of(b); });
  return entries;
}

/// Throws unless each word of `what` names some of them.
std::vector<Entry> all_benchmarks(const std::vector<std::string>& what, const Options& options) {
  // One at a time, because a plan looks at the free memory.
  auto entries = installed_entries(options.flags(), 1);
  if (entries.empty())
    throw Error("no hwlimits-* benchmarks in {}; keep them beside this program",
                own_executable().parent_path().string());
  std::vector<std::string> names;
  for (const auto& entry : entries) append(names, std::vector{entry.description.topic, entry.description.id});
  for (const auto& name : what) {
    if ((name == "mpi" || name == cluster_topic) && !contains(names, name))
      throw BadInput("this hwlimits was built without MPI; install or load an MPI library and build it again");
    if (!contains(names, name))
      throw BadInput(R"(unknown topic or benchmark "{}"{} (see hwlimits list))", name, suggestion(name, names));
  }
  return entries;
}

bool is_named(const Entry& entry, const std::vector<std::string>& what) {
  return contains(what, entry.description.id) || contains(what, entry.description.topic);
}

}  // namespace

Path benchmark_binary(std::string_view id) { return program_beside(fmt::format("{}{}", prefix, id)); }

Entry describe_binary(const Path& binary, const Options& options) {
  Child asked(describe_command(binary, options.flags()));
  return entry_from(binary, asked);
}

std::vector<Entry> find_benchmarks(const Options& options) { return all_benchmarks({}, options); }

std::vector<Entry> benchmarks_to_run(const std::vector<std::string>& what, const Options& options) {
  auto entries = all_benchmarks(what, options);
  const auto on_device = [](const Entry& entry) { return entry.description.scope == Scope::each_device; };
  // By whether it is a device.
  std::set<bool> parts;
  for (const auto& entry : entries) {
    if (what.empty() || is_named(entry, what)) parts.insert(on_device(entry));
  }
  std::erase_if(entries, [&](const Entry& entry) {
    if (is_named(entry, what)) return false;
    if (entry.description.topic == cluster_topic) return true;
    if (entry.description.topic != sustain_topic) return !what.empty();
    return !options.sustain || !parts.contains(on_device(entry));
  });
  return entries;
}

Vocabulary vocabulary_of(const std::vector<Entry>& entries, const std::vector<Result>& results) {
  Vocabulary vocabulary;
  vocabulary.add("", mpi_metric::all());
  for (const auto& entry : entries) vocabulary.add(entry.description.id, entry.description.metrics);
  for (const auto& result : results) vocabulary.add(result);
  return vocabulary;
}

std::vector<Entry> unplanned_benchmarks() { return installed_entries({"--no-plan"}, 8); }

Vocabulary installed_vocabulary(const std::vector<Result>& results) {
  return vocabulary_of(unplanned_benchmarks(), results);
}

}  // namespace hwlimits
