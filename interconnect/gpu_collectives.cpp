// Collectives among the cards of one node, through NCCL or RCCL and without MPI. They load every link at once, as
// training does, so one slow link or a route through the host shows here when copies between pairs look sound.
#include "device/discovery.hpp"
#include "libraries/collective_timer.hpp"

namespace hwlimits {
namespace {

const Remedy slow_collectives{
    "A link between the cards is down or slow, or data passes through the host. Compare gpu.peer.bandwidth between "
    "the pairs, and check that the fabric manager runs and that PCIe ACS is off. NCCL_DEBUG=INFO shows NCCL's "
    "paths."};

MetricSpec bus_bandwidth(const char* id, const char* label, Headline headline = Headline::no) {
  return {.id = id,
          .unit = unit::bandwidth,
          .better = Better::higher,
          .label = label,
          .headline = headline,
          .meaning = {"gpus"},
          .remedy = slow_collectives};
}

const MetricSpec gpu_allreduce_latency{.id = "gpu.allreduce.latency",
                                       .unit = unit::seconds,
                                       .better = Better::lower,
                                       .label = "GPU all-reduce, 8 B",
                                       .meaning = {"gpus"},
                                       .least_difference = 0.1,
                                       .remedy = slow_collectives};

/// One card has no rate to give, but it can prove the calls.
std::size_t fewest_cards(const Lab& lab) { return lab.verifying() ? 1 : 2; }

std::vector<std::string> enough_cards(const Lab& lab) {
  auto ids = cards_for_collectives(lab);
  if (ids.size() < fewest_cards(lab)) throw Skip("needs two GPUs of one architecture");
  return ids;
}

struct Node {
  explicit Node(Lab& lab) : Node(lab, enough_cards(lab)) {}
  Node(Lab& lab, const std::vector<std::string>& ids)
      : nccl(vendor_of(device_info(ids.front()))),
        cards(lab, ids),
        communicator(nccl, cards, Communicator::capacity_of(cards, largest_collective(lab))),
        timer(lab, communicator) {
    communicator.join();
  }

  Fields conditions() const { return {{"gpus", communicator.ranks()}, {"library", nccl.version()}}; }

  Nccl nccl;
  CardGroup cards;
  Communicator communicator;
  CollectiveTimer timer;
};

void measure_latency(Lab& lab) {
  const auto& node = lab.shared<Node>();
  Metric& metric = lab.record(gpu_allreduce_latency.id, node.timer.latency(), node.conditions());
  metric.conditions["size"] = 8;
}

Experiment sweep_of(const char* name, Collective collective, CurveId curve, const MetricSpec& metric) {
  const auto measure = [collective, curve, metric](Lab& lab) {
    const auto& node = lab.shared<Node>();
    record_sweep(lab, metric, curve, node.timer.sweep(collective), node.conditions());
  };
  return {name, measure, {metric}};
}

Plan plan(const Lab& lab) {
  // Alone, with no --device, the binary looks for the cards itself.
  const std::size_t cards = lab.options.devices.empty() ? 2 : lab.options.devices.size();
  if (cards < fewest_cards(lab)) throw Skip("needs two GPUs");
  // The library takes longer to start with each card.
  return {.seconds = 4 + static_cast<double>(cards)};
}

}  // namespace

Benchmark define_benchmark() {
  return {
      .id = "gpu-collectives",
      .topic = "gpu",
      .scope = Scope::all_devices,
      .summary = "All-reduce, all-gather and all-to-all among the cards, through NCCL or RCCL",
      .method =
          "One thread drives all cards. The array doubles from 8 B to 8 GiB, or until a call is long and its rate "
          "has levelled off, and the last size gives the figure. Bus bandwidth is the array's bytes a second, "
          "times 2(n-1)/n for all-reduce and (n-1)/n for the others, as in nccl-tests. Every word is verified at "
          "every size.",
      .plan = plan,
      .experiments = {sweep_of("allreduce", Collective::allreduce, "gpu.allreduce",
                               bus_bandwidth("gpu.allreduce.bandwidth", "GPU all-reduce", Headline::on_pages)),
                      sweep_of("allgather", Collective::allgather, "gpu.allgather",
                               bus_bandwidth("gpu.allgather.bandwidth", "GPU all-gather")),
                      sweep_of("alltoall", Collective::alltoall, "gpu.alltoall",
                               bus_bandwidth("gpu.alltoall.bandwidth", "GPU all-to-all")),
                      {"latency", measure_latency, {gpu_allreduce_latency}}}};
}

}  // namespace hwlimits
