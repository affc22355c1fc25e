// A disk against its kind and its link. Models of one kind differ severalfold, so the bounds are far out.
#include <algorithm>

#include "analysis/noise.hpp"
#include "judge/rules/examination.hpp"

namespace hwlimits {
namespace {

/// The usual figures are those of the makers' data sheets.
struct DiskKind {
  std::string_view id;
  const char* name;
  const char* usual_rate;
  double least_rate;
  /// The share of the link's rate that passes too, where that asks for less.
  double least_of_link;
  const char* usual_latency;
  double most_latency;
};

constexpr DiskKind disk_kinds[] = {
    {"nvme", "an NVMe drive", "3 to 14 GB/s", 1e9, 0.2, "20 to 100 µs", 400e-6},
    {"sata_ssd", "a SATA SSD", "450 to 560 MB/s", 300e6, 0.5, "80 to 200 µs", 800e-6},
    {"hard_disk", "a hard disk", "120 to 220 MB/s", 50e6, 0.5, "8 to 15 ms", 30e-3}};

/// No flash answers sooner than Optane's 10 µs.
constexpr double quickest_flash = 8e-6;
/// A guest's read takes NVMe's usual 20 µs or more, and the way through the hypervisor about 30 µs on top.
constexpr double quickest_flash_in_guest = 50e-6;
/// A drive whose link is hidden, as on Windows, may have one lane of PCIe 3.0.
constexpr double narrowest_nvme_link = 985e6;
/// Backplanes often give a drive two of its four lanes, so only one lane of four is a fault.
constexpr double least_of_nvme_link = 0.3;

void judge_disk_link(Examination& exam, const DiskKind& kind) {
  const auto rate = exam.host.rating("disk.link_bandwidth");
  const auto best = exam.host.rating("disk.best_link_bandwidth");
  // No hard disk fills a link.
  if (!rate || !best || kind.id == "hard_disk") return;
  // A SATA port's own best is hidden.
  const bool is_nvme = kind.id == "nvme";
  const bool is_fault = is_nvme && *rate < least_of_nvme_link * *best;
  exam.check(exam.host, "disk.link_bandwidth", if_so(*rate < *best, is_fault ? Verdict::fail : Verdict::warn),
             {is_nvme ? "the best that both the drive and its slot support" : "SATA at 6 Gb/s", best})
      .explain(fmt::format("The disk's link carries {} of a possible {}", rate_text(*rate), rate_text(*best)),
               exam.on_site_remedy("Reseat the drive, or try another port or cable."))
      .losing((1 - *rate / *best) / 2);
}

/// A disk of no known kind may be a volume that gives what was ordered. It warns where any hard disk would be
/// faster.
void judge_against_kind(Examination& exam, const Metric* rate, const Metric* latency) {
  const auto* kind = std::ranges::find(disk_kinds, exam.host.text("disk.kind"), &DiskKind::id);
  const bool is_known = !exam.is_virtual && kind != std::end(disk_kinds) && !exam.host.has("disk.backing");
  // A cloud's bare metal shows its volumes as NVMe drives.
  const bool is_sure = is_known && !has_trait(PartName(exam.host.text("machine.vendor")), Trait::cloud);
  if (!is_known) kind = &disk_kinds[2];
  const char* advice =
      is_sure
          ? "Other programs may be using it, or it is hot, worn or nearly full. Look with iostat and smartctl -a."
          : "It may be a volume or a server that is held to what was ordered, or that other work shares.";
  const auto usual = [&](const char* figures) {
    return fmt::format("{} is usual {}for {}", figures, is_known ? "" : "even ", kind->name);
  };
  const auto unless_sure = [&](double floor) { return is_sure ? std::nullopt : std::optional(floor); };
  if (rate != nullptr) {
    const double link =
        exam.host.rating("disk.link_bandwidth").value_or(kind->id == "nvme" ? narrowest_nvme_link : HUGE_VAL);
    const double least = std::min(kind->least_rate, kind->least_of_link * link);
    exam.hold(*rate, "Disk reads", {usual(kind->usual_rate), least, {}, unless_sure(floors::disk_rate)},
              Allowance::other_programs)
        .explain(fmt::format("The disk reads {}; {}", quantity_of(*rate), usual(kind->usual_rate)), advice);
  }
  if (latency != nullptr) {
    exam.hold(*latency, "Disk latency",
              {usual(kind->usual_latency), {}, kind->most_latency, unless_sure(floors::disk_latency)},
              Allowance::other_programs)
        .explain(fmt::format("A small read takes {}; {}", quantity_of(*latency), usual(kind->usual_latency)),
                 advice);
  }
  if (is_sure) judge_disk_link(exam, *kind);
}

void judge_scratch_folder(Examination& exam) {
  const std::string file_system = exam.host.text("disk.file_system");
  const auto warn = [&](const char* finding, const char* consequence) {
    exam.warn(host, finding,
              fmt::format("The scratch folder is on {}, {}. Name a folder on the disk with --dir.", file_system,
                          consequence),
              {{"file_system", file_system}});
  };
  const std::string backing = exam.host.text("disk.backing");
  if (backing == "memory") warn("disk.not_a_device", "which keeps files in memory, so no disk was measured");
  if (backing == "cache")
    warn("disk.not_a_device", "whose cache answers even direct reads, so no disk was measured");
  if (backing == "network")
    warn("disk.on_network",
         "so the disk figures are those of a file server and the way to it, not of a local disk");
}

void judge_small_reads(Examination& exam, const Metric& typical) {
  // One pass that was so quick shows the cache, however slow the others were.
  if (typical.figure.value < (exam.is_virtual ? quickest_flash_in_guest : quickest_flash)) {
    exam.note(host, "disk.cached_below",
              fmt::format("Direct reads return in {}, sooner than most flash can, so the {} cache probably serves "
                          "them. Expect data that is not in it to be slower.",
                          quantity_of(typical), exam.is_virtual ? "hypervisor's" : "controller's"));
  }
  const Metric* tail = exam.host.metric("disk.latency.read_p99");
  if (tail != nullptr && clearly_exceeds(tail->figure, typical.figure, 10)) {
    exam.note(host, "disk.slow_tail",
              fmt::format("One read in a hundred takes {} against a typical {}, as on a shared or throttled disk. "
                          "Budget deadlines by the slow figure.",
                          quantity_of(*tail), quantity_of(typical)));
  }
}

}  // namespace

void judge_disk(Examination& exam) {
  const Metric* latency = exam.host.metric("disk.latency.read");
  judge_against_kind(exam, exam.host.metric("disk.bandwidth.read"), latency);
  judge_scratch_folder(exam);
  if (latency != nullptr) judge_small_reads(exam, *latency);
}

}  // namespace hwlimits
