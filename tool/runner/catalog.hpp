// The benchmark binaries that lie beside this program, or in a folder of HWLIMITS_PATH.
#pragma once

#include <string>
#include <vector>

#include "judge/vocabulary.hpp"
#include "machine/files.hpp"
#include "protocol/description.hpp"
#include "protocol/options.hpp"

namespace hwlimits {

struct Entry {
  Path binary;
  Description description;
  /// Why the binary could not describe itself; empty when it did.
  std::string fault{};
};

Entry describe_binary(const Path& binary, const Options& options);

/// All of them, in the order that they run.
std::vector<Entry> find_benchmarks(const Options& options = {});
/// The same without their plans, which is far quicker.
std::vector<Entry> unplanned_benchmarks();
/// Where a benchmark's program lies, if it is installed.
Path benchmark_binary(std::string_view id);
/// Those that `what` names by topic or id, or all. The long loads come only when named, or with --sustain for the
/// parts that `what` covers, and a cluster's only when named. Throws BadInput for an unknown name.
std::vector<Entry> benchmarks_to_run(const std::vector<std::string>& what, const Options& options);

/// What the benchmarks declare and the results hold.
Vocabulary vocabulary_of(const std::vector<Entry>& entries, const std::vector<Result>& results);
/// The same for all the benchmarks. It asks them for no plan, and so is quick on any machine.
Vocabulary installed_vocabulary(const std::vector<Result>& results = {});

}  // namespace hwlimits
