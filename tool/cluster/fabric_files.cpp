#include "cluster/fabric_files.hpp"

#include "machine/clock.hpp"
#include "result/result_json.hpp"
#include "runner/inventory.hpp"

namespace hwlimits {
namespace {

constexpr std::size_t metrics_in_a_file = 15'000;

}  // namespace

FabricFiles::FabricFiles(const SlurmRequest& request)
    : stem_(FleetFolder{request.folder}.links() / ("job-" + environment("SLURM_JOB_ID"))),
      part_(new_result(fabric_result_name, request.run.tool)),
      saved_at_(now_seconds()) {
  part_.complete = true;
}

void FabricFiles::add(const Metric& metric) {
  part_.metrics.push_back(metric);
  changed_ = true;
  if (part_.metrics.size() >= metrics_in_a_file || now_seconds() > saved_at_ + 5) save();
}

void FabricFiles::add(const Unmeasured& gap) {
  part_.unmeasured.push_back(gap);
  changed_ = true;
}

void FabricFiles::add(const Curve& curve) {
  part_.curves.push_back(curve);
  changed_ = true;
}

void FabricFiles::save() {
  if (!std::exchange(changed_, false)) return;
  if (path_) {
    replace_file(*path_, to_json(part_));
  } else {
    path_ = create_new_file(stem_, ".json", to_json(part_));
  }
  saved_at_ = now_seconds();
  if (part_.metrics.size() < metrics_in_a_file) return;
  path_.reset();
  part_.metrics.clear();
  part_.unmeasured.clear();
  part_.curves.clear();
}

}  // namespace hwlimits
