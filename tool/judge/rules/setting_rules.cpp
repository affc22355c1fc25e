// Settings that cost speed. A site may have its reasons for them, so they warn and do not fail.
#include "judge/rules/examination.hpp"

namespace hwlimits {
namespace {

/// A clock or a limit within the usual least difference of its rating is the rated one.
constexpr double nearly_all = 1 - usual_least_difference;

/// Under the other drivers the CPU chooses its own clock, and "powersave" still reaches full speed. AMD's had
/// underscores in its name at first.
bool governor_holds_clock(const Part& own) {
  const std::string driver = replaced(own.text("cpu.frequency_driver"), "-", "_");
  return own.text("cpu.governor") == "powersave" && driver != "intel_pstate" && driver != "amd_pstate_epp";
}

/// Under acpi-cpufreq the cap is the base clock, and the CPU boosts past it. So only a measured clock shows that a
/// cap at or above the base clock holds.
bool cap_holds_clock(const Examination& exam) {
  const auto cap = exam.host.rating("cpu.clock_cap");
  if (!cap || *cap >= nearly_all * exam.host.number("cpu.max_clock").value_or(0)) return false;
  const Metric* clock = exam.host.metric("cpu.clock");
  if (clock != nullptr) return nearly_all * clock->figure.value <= *cap;
  return *cap < nearly_all * cpu_base_clock(exam).value_or(0);
}

bool saves_power(const std::string& setting) {
  return setting == "power saver" || setting == "battery saver" || setting == "best efficiency";
}

void judge_cpu_clock_settings(Examination& exam) {
  const Part& own = exam.host;
  if (own.has("cpu.governor")) {
    exam.check(own, "cpu.governor", if_so(governor_holds_clock(own), Verdict::warn),
               {"the governor must let the clock rise under load"})
        .explain("The powersave governor holds the CPU at its lowest clock",
                 "Have an administrator choose the performance or schedutil governor.")
        .stored_as("cpu.governor");
  }
  const auto cap = own.rating("cpu.clock_cap");
  const auto most = own.rating("cpu.max_clock");
  if (!cap || !most) return;
  exam.check(own, "cpu.clock_cap", if_so(cap_holds_clock(exam), Verdict::warn),
             {"the CPU can run at " + hertz_text(*most)})
      .explain(fmt::format("The CPU's clock is capped at {}, {} of its {}", hertz_text(*cap),
                           format_percent(*cap / *most), hertz_text(*most)),
               "Unless that is meant, have an administrator raise scaling_max_freq, or allow boosting.")
      .losing(1 - *cap / *most);
}

void judge_power(Examination& exam) {
  const Part& own = exam.host;
  judge_cpu_clock_settings(exam);
  if (own.has("machine.on_battery")) {
    exam.check(own, "machine.on_battery", if_so(own.holds("machine.on_battery"), Verdict::warn),
               {"a laptop reaches its full speed only on mains power"})
        .explain("The machine runs on its battery, which slows its processor, memory and graphics",
                 "Plug it in, and measure again.")
        .stored_as("machine.on_battery");
  }
  for (const FactId id : {FactId("os.power_plan"), FactId("os.power_mode")}) {
    if (!own.has(id)) continue;
    const std::string setting = own.text(id);
    Assessment& check =
        exam.check(own, id, if_so(saves_power(setting), Verdict::warn),
                   {"Windows must let the clock rise under load"})
            .explain(fmt::format("Windows is set to \"{}\", which holds the processor back", setting),
                     "In its power settings, choose Balanced or Best performance, with Energy saver off.");
    if (!exam.has_found("os.power_saving")) check.stored_as("os.power_saving");
  }
  for (const auto& card : exam.cards) {
    const auto limit = card.rating("gpu.power_limit");
    const auto usual = card.rating("gpu.default_power_limit");
    if (!limit || !usual) continue;
    exam.check(card, "gpu.power_limit", if_so(*limit < nearly_all * *usual, Verdict::warn),
               {fmt::format("the card's default is {:.0f} W", *usual), nearly_all * *usual})
        .explain(fmt::format("The card's power limit is {:.0f} W, below its default of {:.0f} W", *limit, *usual),
                 "Unless that is meant, have an administrator raise it (nvidia-smi -pl, or amd-smi).");
  }
}

void judge_allowance(Examination& exam) {
  const auto quota = exam.host.number("cpu.quota");
  if (quota && quota < exam.host.number("cpu.threads")) {
    exam.warn(
        host, "cpu.quota",
        fmt::format("A cgroup grants only {:g} CPUs' worth of time, so the all-core figures use fewer threads "
                    "than the machine has. Lift the container's or job's CPU limit to measure all of it.",
                    *quota),
        {{"quota", *quota}});
  }
  if (exam.host.has("cpu.emulated")) {
    exam.warn(host, "cpu.emulated",
              "This is an Arm processor, and Windows translated the benchmarks for it. The figures are those "
              "of x86 programs here, and the processor's own are higher.");
  }
}

/// A guest's devices need the IOMMU and ACS for isolation, and the makers of Arm servers advise both.
bool needs_isolation(const Examination& exam) {
  return exam.is_virtual || exam.host.text("cpu.architecture") == "aarch64";
}

void judge_iommu(Examination& exam) {
  const Part& own = exam.host;
  if (!exam.has_rdma_port() && exam.cards.empty()) {
    exam.check(own, "os.iommu", Verdict::not_judged, {"no GPU or RDMA adapter was seen that it would slow"});
  } else if (needs_isolation(exam)) {
    exam.check(own, "os.iommu", Verdict::not_judged, {"virtual machines and Arm servers need theirs as it is"});
  } else {
    exam.check(own, "os.iommu", if_so(own.text("os.iommu") == "translate", Verdict::warn),
               {"GPUs and RDMA adapters are fastest without address translation"})
        .explain(
            "The IOMMU translates the devices' addresses",
            "That can slow copies, above all between devices. Unless you need the isolation, boot with iommu=pt.");
  }
}

void judge_access_control(Examination& exam) {
  const Part& own = exam.host;
  const bool has_peers = exam.cards.size() > 1 || (exam.has_rdma_port() && !exam.cards.empty());
  // An imported log says nothing of its host.
  if (!has_peers || needs_isolation(exam) || own.facts.empty()) return;
  if (!own.has("pcie.acs_bridges")) {
    exam.check(own, "pcie.acs_bridges", Verdict::not_judged, {"it was not read, which needs root"});
    return;
  }
  exam.check(own, "pcie.acs_bridges", if_so(own.number("pcie.acs_bridges") > 0, Verdict::warn),
             {"devices on one switch should reach each other without a detour through the CPU"})
      .explain("Access Control Services (ACS) send traffic between devices through the CPU",
               "Unless devices are passed to virtual machines, turn ACS off in the BIOS or with setpci.");
}

void judge_lock_limit(Examination& exam) {
  if (!exam.has_rdma_port()) {
    exam.check(exam.host, "os.memory_lock_limit", Verdict::not_judged, {"no RDMA port is up that would need it"});
    return;
  }
  const double bytes = exam.host.number("os.memory_lock_limit").value_or(HUGE_VAL);
  exam.check(exam.host, "os.memory_lock_limit", if_so(bytes < 4.0 * GiB, Verdict::warn),
             {"RDMA locks its buffers in memory, and jobs need gigabytes of them"})
      .explain(
          "A process may lock only " + format_quantity(bytes, unit::bytes) + " of memory",
          "MPI and NCCL may fail or fall back to TCP. Set memlock to unlimited in limits.conf and for slurmd.");
}

}  // namespace

bool is_cpu_set_slow(const Examination& exam) {
  const Part& own = exam.host;
  const bool is_capped_under_base =
      cap_holds_clock(exam) && own.number("cpu.clock_cap") < nearly_all * cpu_base_clock(exam).value_or(HUGE_VAL);
  return governor_holds_clock(own) || is_capped_under_base || own.holds("machine.on_battery") ||
         saves_power(own.text("os.power_plan")) || saves_power(own.text("os.power_mode"));
}

bool is_card_set_slow(const Part& card) {
  return card.rating("gpu.power_limit").value_or(HUGE_VAL) <
             nearly_all * card.number("gpu.default_power_limit").value_or(0) ||
         card.number("during.gpu.clock_setting_polls") >= fewest_throttled_polls;
}

void judge_settings(Examination& exam) {
  judge_power(exam);
  judge_allowance(exam);
  if (exam.host.has("os.iommu")) judge_iommu(exam);
  judge_access_control(exam);
  if (exam.host.has("os.memory_lock_limit")) judge_lock_limit(exam);
}

}  // namespace hwlimits
