#include "judge/vocabulary.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

namespace hwlimits {

bool Term::is_of_device() const {
  return (spec.id.starts_with("gpu.") || spec.id.starts_with("sustained.gpu.") || spec.id.starts_with("pcie.")) &&
         spec.id != "gpu.count" && !spec.id.ends_with(".together") && !spec.id.starts_with("gpu.peer.");
}

Vocabulary::Vocabulary() {
  const auto facts = [&](TermKind kind, const std::map<std::string, std::string>& labels) {
    for (const auto& [id, label] : labels) {
      terms_[id] = {kind, {id, kind == TermKind::size ? unit::bytes : unit::number, Better::higher, label}};
      if (id.starts_with("pcie."))
        std::tie(terms_[id].benchmark, terms_[id].spec.experiment) = std::pair("gpu-transfer", "link");
    }
  };
  facts(TermKind::count, {{"cpu.cores", "Physical cores"},
                          {"cpu.threads", "Logical CPUs"},
                          {"cpu.sockets", "CPU sockets"},
                          {"numa.nodes", "NUMA nodes"},
                          {"gpu.count", "GPUs"},
                          {"gpu.units", "GPU compute units"},
                          {"pcie.generation", "PCIe generation"},
                          {"pcie.width", "PCIe lanes"}});
  facts(TermKind::size, {{"ram.size", "Installed RAM"},
                         {"ram.usable", "Usable RAM"},
                         {"gpu.memory", "GPU memory"},
                         {"l1.reported_size", "L1 cache"},
                         {"l2.reported_size", "L2 cache"},
                         {"l3.reported_size", "L3 cache"}});
  facts(TermKind::version, {{"os.kernel", "Linux kernel"}, {"os.glibc", "glibc"}, {"gpu.driver", "GPU driver"}});
  facts(TermKind::text, {{"cpu.model", "CPU"},
                         {"cpu.architecture", "CPU architecture"},
                         {"cpu.governor", "CPU governor"},
                         {"os.name", "Operating system"},
                         {"os.huge_pages", "Transparent huge pages"},
                         {"gpu.name", "GPU"},
                         {"gpu.kind", "Kind of GPU"},
                         {"gpu.architecture", "GPU architecture"},
                         {"gpu.pci_address", "GPU's PCI address"}});
  facts(TermKind::list, {{"cpu.features", "CPU features"}});
  facts(TermKind::flag, {{"machine.virtual", "Virtual machine"}, {"gpu.ecc", "GPU memory with ECC"}});
  for (const MetricSpec& spec :
       std::vector<MetricSpec>{{"mpi.latency", unit::seconds, Better::lower, "MPI latency"},
                               {"mpi.bandwidth", unit::bandwidth, Better::higher, "MPI bandwidth"},
                               {"mpi.duplex", unit::bandwidth, Better::higher, "MPI both ways"},
                               {"mpi.message_rate", unit::rate, Better::higher, "MPI messages"},
                               {"mpi.allreduce.latency", unit::seconds, Better::lower, "MPI allreduce"},
                               {"mpi.barrier.latency", unit::seconds, Better::lower, "MPI barrier"}}) {
    terms_[spec.id] = {TermKind::metric, spec};
  }
}

void Vocabulary::add(const std::string& benchmark, const std::vector<MetricSpec>& metrics) {
  for (const auto& spec : metrics) terms_[spec.id] = {TermKind::metric, spec, benchmark};
}

void Vocabulary::add(const Result& result) {
  for (const auto& metric : result.metrics)
    terms_.try_emplace(metric.id, Term{TermKind::metric, {metric.id, metric.unit, metric.better, metric.label}});
}

const Term* Vocabulary::find(const std::string& id) const {
  const auto found = terms_.find(id);
  return found == terms_.end() ? nullptr : &found->second;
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

}  // namespace hwlimits
