// A folder of results. Any *.json in it or one level below counts; a Slurm job lays them out as named here.
#pragma once

#include <functional>

#include "judge/fleet/fleet_verdict.hpp"
#include "machine/files.hpp"
#include "support/text.hpp"

namespace hwlimits {

struct FleetFolder {
  Path root;
  /// See Fleet.
  bool keeps_all_pairs = false;

  Path node_file(const std::string& node) const { return root / (file_name_for(node) + ".json"); }
  /// Second measurements of suspects.
  Path again() const { return root / "again"; }
  Path links() const { return root / "links"; }
  /// Scripts, logs and each job's record.
  Path jobs() const { return root / "jobs"; }

  /// Throws BadInput where it is no folder.
  std::vector<Path> result_files() const;
  /// Those of them that are a machine's first measurement, and not a job's, a link's or a second one.
  std::vector<Path> machine_files() const;
  /// A file that cannot be read is listed in the fleet, and the rest are kept. `prepare` sees each result first.
  Fleet load(const Vocabulary& installed, const std::function<void(Result&)>& prepare = {}) const;
  /// The same for these files, into a fleet that has the folder's earlier ones.
  void add_to(Fleet& fleet, const std::vector<Path>& files, const std::function<void(Result&)>& prepare = {}) const;
};

/// For --baseline. Throws BadInput unless it is another folder than the `judged` one, with nodes in it.
Fleet load_earlier_fleet(const Path& folder, const Path& judged, const Vocabulary& installed,
                         const std::function<void(Result&)>& prepare = {});

/// Each folder stands for its machines' results. Throws BadInput for one that has none.
std::vector<Path> with_folders_opened(const std::vector<Path>& inputs);
/// Gives the file itself, or all that may be read of a folder.
std::vector<Path> files_behind(const Path& input);

}  // namespace hwlimits
