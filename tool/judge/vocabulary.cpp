#include "judge/vocabulary.hpp"

#include "result/remedies.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {

Vocabulary::Vocabulary() {
  for (const auto& term : fact_terms()) put(term);
}

void Vocabulary::put(const Term& term) {
  if (terms_.insert_or_assign(term.spec.id, term).second) order_.push_back(term.spec.id);
  meanings_.insert(term.spec.meaning.begin(), term.spec.meaning.end());
}

void Vocabulary::add(const std::string& benchmark, const std::vector<MetricSpec>& metrics) {
  for (const auto& spec : metrics) put({spec, benchmark});
}

void Vocabulary::add(const Result& result) {
  for (const auto& spec : result.descriptions) {
    if (!terms_.contains(spec.id)) put({spec});
  }
  for (const auto& metric : result.metrics) {
    if (terms_.contains(metric.id)) continue;
    MetricSpec spec{metric.id, metric.unit, metric.better, metric.label};
    spec.meaning.assign(meanings_.begin(), meanings_.end());
    if (metric.on.is_gpu()) spec.subject = Subject::each_gpu;
    put({spec});
  }
}

const MetricSpec& Vocabulary::spec_of(const std::string& id) const {
  static const MetricSpec blank{};
  const Term* term = find(id);
  return term != nullptr ? term->spec : blank;
}

std::vector<std::string> Vocabulary::spec_headlines() const {
  const auto part_of = [](const std::string& id) { return id.substr(0, id.find('.')); };
  std::vector<std::string> ids;
  std::vector<std::string> parts;
  for (const auto& id : order_) {
    const Term& term = terms_.at(id);
    if (term.spec.headline != Headline::in_specs) continue;
    ids.push_back(id);
    if (term.is_metric()) parts.push_back(part_of(id));
  }
  const auto rank = [&](const std::string& id) { return std::find(parts.begin(), parts.end(), part_of(id)); };
  std::stable_sort(ids.begin(), ids.end(), [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
  return ids;
}

const Term* Vocabulary::find(const std::string& id) const {
  const auto found = terms_.find(id);
  return found == terms_.end() ? nullptr : &found->second;
}

std::vector<const Term*> Vocabulary::terms_under(const std::string& start) const {
  const std::string stem = (start.ends_with(".*") ? start.substr(0, start.size() - 2) : start) + ".";
  std::vector<const Term*> found;
  for (const auto& [id, term] : terms_) {
    if (id.starts_with(stem)) found.push_back(&term);
  }
  return found;
}

const Term& Vocabulary::at(const std::string& id) const {
  if (const Term* term = find(id)) return *term;
  std::vector<std::string> names;
  std::vector<std::string> longer;
  for (const auto& term : terms_) {
    names.push_back(term.first);
    if (term.first.starts_with(id + ".")) longer.push_back(term.first);
  }
  const std::string hint =
      longer.empty() ? suggestion(id.substr(0, 100), names) : "; choose one of " + first_few(longer, 6);
  throw BadInput(R"(unknown metric "{}"{})", id, hint.empty() ? "; `hwlimits list` names them all" : hint);
}

namespace {

Term host_fact(FactId id, const Remedy& advice) {
  const FactSpec& fact = spec_of(id);
  // A spec gives every count a second in the base unit.
  const std::string base_unit = std::string_view(fact.unit) == unit::transfers ? unit::rate : fact.unit;
  return {{.id = id.text(), .unit = base_unit, .better = Better::higher, .label = fact.label, .remedy = advice},
          {},
          &fact};
}

Term gpu_fact(FactId id, const Remedy& advice) {
  Term term = host_fact(id, advice);
  term.spec.subject = Subject::each_gpu;
  return term;
}

/// An idle link slows down, so these are read during a transfer.
Term link_fact(FactId id) {
  Term term = gpu_fact(id, remedy::slow_link);
  term.benchmark = "gpu-transfer";
  term.spec.experiment = "link";
  return term;
}

Term in_specs(Term term) {
  term.spec.headline = Headline::in_specs;
  return term;
}

}  // namespace

std::vector<Term> fact_terms() {
  const Remedy few_cpus{.text =
                            "Only the CPUs that this process may use count. Lift any taskset, container or job "
                            "limit, or use a larger machine.",
                        .causes = {"slurm.partial_allocation"},
                        .topic = "Processor",
                        .for_customers = "It needs a processor with more cores."};
  const Remedy other_cpu{
      .text = "It needs another CPU. In a virtual machine, first pass the host's CPU model through.",
      .topic = "Processor",
      .for_customers = "It needs a processor that meets this."};
  const Remedy setting{"This is a setting of the system; ask its administrator to change it."};
  const Remedy little_ram{
      .text = "Add memory, or give the virtual machine more.",
      .topic = "Memory size",
      .for_customers = "Add memory (RAM). Many laptops have theirs built in, so ask the maker first."};
  const Remedy more_channels{
      .text = "Put a module in every memory channel. `hwlimits health` names the empty ones.",
      .topic = "Memory modules",
      .for_customers = "Add memory modules, in the slots that the board's manual advises."};
  const Remedy old_driver{.text = "Update the GPU's driver.",
                          .topic = "Graphics driver",
                          .for_customers = "Install the newest driver from the graphics card's maker. It is free."};
  const Remedy old_system{.text = "Update the operating system.", .topic = "Operating system"};
  const Remedy full_disk{.text = "Free some space, or name a folder on another disk with --dir.",
                         .topic = "Free space on the drive",
                         .for_customers = "Delete files that you no longer need, or use another drive."};
  const Remedy& other_gpu = remedy::other_gpu;
  Term gpu_count = host_fact("gpu.count", other_gpu);
  gpu_count.spec.subject = Subject::all_gpus;

  return {in_specs(host_fact("cpu.cores", few_cpus)),
          host_fact("cpu.threads", few_cpus),
          host_fact("cpu.sockets", few_cpus),
          host_fact("numa.nodes", few_cpus),
          host_fact("cpu.model", other_cpu),
          host_fact("cpu.id", other_cpu),
          host_fact("cpu.design", other_cpu),
          host_fact("cpu.architecture", other_cpu),
          host_fact("cpu.features", other_cpu),
          host_fact("cpu.governor", setting),
          host_fact("l1.reported_size", remedy::slow_caches),
          host_fact("l2.reported_size", remedy::slow_caches),
          host_fact("l3.reported_size", remedy::slow_caches),
          in_specs(host_fact("ram.size", little_ram)),
          host_fact("ram.usable", little_ram),
          host_fact("ram.channels", more_channels),
          host_fact("ram.speed", {"Fit faster modules, or raise their speed in the BIOS."}),
          host_fact("disk.free", full_disk),
          host_fact("os.name", old_system),
          host_fact("os.kernel", old_system),
          host_fact("os.glibc", old_system),
          host_fact("os.huge_pages", setting),
          host_fact("machine.virtual", {}),
          gpu_count,
          gpu_fact("gpu.units", other_gpu),
          gpu_fact("gpu.unit.threads", other_gpu),
          gpu_fact("gpu.unit.registers", other_gpu),
          gpu_fact("gpu.unit.shared_memory", other_gpu),
          gpu_fact("gpu.compute_capability", other_gpu),
          in_specs(gpu_fact("gpu.memory", other_gpu)),
          gpu_fact("gpu.driver", old_driver),
          gpu_fact("gpu.name", other_gpu),
          gpu_fact("gpu.kind", other_gpu),
          gpu_fact("gpu.architecture", other_gpu),
          gpu_fact("gpu.pci_address", other_gpu),
          gpu_fact("gpu.ecc", other_gpu),
          link_fact("pcie.generation"),
          link_fact("pcie.width")};
}

}  // namespace hwlimits
