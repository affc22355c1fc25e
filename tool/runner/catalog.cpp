#include "runner/catalog.hpp"

#include <algorithm>
#include <set>

#include "machine/process.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

constexpr std::string_view prefix = "hwlimits-";

std::ptrdiff_t rank_of(const Entry& entry) {
  static const std::vector<std::string> order{"cpu", "memory", "disk", "gpu", "mpi"};
  return std::find(order.begin(), order.end(), entry.description.topic) - order.begin();
}

bool is_benchmark(const Path& file) {
  namespace fs = std::filesystem;
  std::error_code error;
  const auto status = fs::status(file, error);
  // Results and reports are named hwlimits-* too, and some file systems call every file executable.
  return file.filename().string().starts_with(prefix) && !file.has_extension() && fs::is_regular_file(status) &&
         (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
}

}  // namespace

Entry describe_binary(const Path& binary, const Options& options) {
  std::vector<std::string> command{binary, "--describe"};
  append(command, options.flags());
  const Outcome outcome = Child(command).finish(30);
  try {
    if (!outcome.succeeded()) throw Error("{}", outcome.describe());
    return {binary, parse_description(outcome.output)};
  } catch (const Error& error) {
    Entry entry{binary, {}, error.what()};
    entry.description.id = binary.filename().string().substr(prefix.size());
    entry.description.topic = entry.description.id.substr(0, entry.description.id.find('-'));
    // The loader's status for a missing library, as when the MPI module is not loaded.
    if (entry.description.topic == "mpi" && outcome.exit_status == 127)
      entry.description.plan.skip =
          "its MPI library cannot be loaded (" + std::exchange(entry.fault, "") + "); install or load it";
    return entry;
  }
}

namespace {

/// Throws unless each word of `what` names some of them.
std::vector<Entry> all_benchmarks(const std::vector<std::string>& what, const Options& options) {
  const Path folder = own_executable().parent_path();
  std::vector<Entry> entries;
  std::vector<std::string> names;
  for (const auto& file : list_folder(folder)) {
    if (!is_benchmark(file)) continue;
    entries.push_back(describe_binary(file, options));
    names.push_back(entries.back().description.topic);
    names.push_back(entries.back().description.id);
  }
  if (entries.empty())
    throw Error("no hwlimits-* benchmarks in {}; keep them beside this program", folder.string());
  for (const auto& name : what) {
    if (name == "mpi" && !contains(names, name))
      throw BadInput("this hwlimits was built without MPI; install or load an MPI library and build it again");
    if (!contains(names, name))
      throw BadInput(R"(unknown topic or benchmark "{}"{} (see hwlimits list))", name, suggestion(name, names));
  }
  std::stable_sort(entries.begin(), entries.end(),
                   [](const Entry& a, const Entry& b) { return rank_of(a) < rank_of(b); });
  return entries;
}

bool is_named(const Entry& entry, const std::vector<std::string>& what) {
  return contains(what, entry.description.id) || contains(what, entry.description.topic);
}

}  // namespace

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
    if (entry.description.topic != sustain_topic) return !what.empty();
    return !options.sustain || !parts.contains(on_device(entry));
  });
  return entries;
}

Vocabulary vocabulary_of(const std::vector<Entry>& entries, const std::vector<Result>& results) {
  Vocabulary vocabulary;
  for (const auto& entry : entries) vocabulary.add(entry.description.id, entry.description.metrics);
  for (const auto& result : results) vocabulary.add(result);
  return vocabulary;
}

}  // namespace hwlimits
