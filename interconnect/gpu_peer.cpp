// Several cards: copies between each ordered pair, and all cards copying from the host at once, which shows the
// links and the host memory that they share.
#include <deque>

#include "device/discovery.hpp"
#include "interconnect/copy_lane.hpp"
#include "interconnect/transfer_size.hpp"

namespace hwlimits {
namespace {

const Remedy slow_peers{
    "The path between the cards is the limit. See what it is with `nvidia-smi topo -m` or `rocm-smi --showtopo`. "
    "Check that every NVLink or xGMI link is up and that any fabric manager runs. Over PCIe, ACS or an IOMMU sends "
    "the copies through the CPU.",
    {"gpu.mig", "gpu.partition"}};
const Remedy slow_together{
    "The cards share a PCIe switch, a port of the CPU or the host's memory. Spread them over the CPUs' own slots, "
    "and fill every memory channel.",
    {"pcie.link.shared"}};

const MetricSpec gpu_peer_bandwidth{.id = "gpu.peer.bandwidth",
                                    .unit = unit::bandwidth,
                                    .better = Better::higher,
                                    .label = "GPU to GPU",
                                    .remedy = slow_peers};
const MetricSpec gpu_peer_staged{.id = "gpu.peer.staged",
                                 .unit = unit::bandwidth,
                                 .better = Better::higher,
                                 .label = "GPU to GPU without peer access",
                                 .remedy = remedy::slow_link};
const MetricSpec gpu_h2d_together{.id = "gpu.h2d.together",
                                  .unit = unit::bandwidth,
                                  .better = Better::higher,
                                  .label = "Host to all cards at once",
                                  .remedy = slow_together};
const MetricSpec gpu_d2h_together{.id = "gpu.d2h.together",
                                  .unit = unit::bandwidth,
                                  .better = Better::higher,
                                  .label = "All cards to host at once",
                                  .remedy = slow_together};
const MetricSpec gpu_h2d_contended{.id = "gpu.h2d.contended",
                                   .unit = unit::bandwidth,
                                   .better = Better::higher,
                                   .label = "Host to device, while all cards copy",
                                   .remedy = slow_together,
                                   .cell = {"Copies", "to device", "all cards busy"}};
const MetricSpec gpu_d2h_contended{.id = "gpu.d2h.contended",
                                   .unit = unit::bandwidth,
                                   .better = Better::higher,
                                   .label = "Device to host, while all cards copy",
                                   .remedy = slow_together,
                                   .cell = {"Copies", "to host", "all cards busy"}};

constexpr Bytes wanted_size = 256 * MiB;
/// Long enough for the host's links, and for choosing between push and pull. Eight cards have 56 pairs.
constexpr Bytes brief_size = 64 * MiB;

/// Each Gpu pins this thread near its card until it ends, so they end in reverse order.
class Cards {
 public:
  explicit Cards(Lab& lab) {
    const auto ids = lab.options.devices.empty() ? default_devices() : lab.options.devices;
    if (ids.size() < 2) throw Skip("needs two GPUs");
    const Bytes on_host = host_buffer_size(lab, wanted_size, 2 * static_cast<unsigned>(ids.size()));
    for (const auto& id : ids) {
      const Gpu& gpu = gpus.emplace_back(lab, id);
      size = std::min(size, gpu.fitting_size(on_host, 3));
      // Allocated now, while this thread runs on the card's own NUMA node.
      uploads.emplace_back(gpu, Direction::to_device, gpu.fitting_size(on_host, 3));
      downloads.emplace_back(gpu, Direction::to_host, gpu.fitting_size(on_host, 3));
    }
  }
  Cards(const Cards&) = delete;
  Cards& operator=(const Cards&) = delete;
  ~Cards() {
    uploads.clear();
    downloads.clear();
    while (!gpus.empty()) gpus.pop_back();
  }

  Bytes size = wanted_size;
  std::deque<Gpu> gpus;
  std::deque<CopyLane> uploads;
  std::deque<CopyLane> downloads;
};

/// `driver` is the card whose copy engine does the work: the source pushes, the destination pulls.
Figure pair_rate(const Gpu& from, const Gpu& to, const Gpu& driver, Bytes size, std::size_t samples) {
  const auto source = from.filled(size, 1);
  const auto destination = to.filled(size, 2);
  Figure rate = driver.rate(
      static_cast<double>(size), [&] { driver.stream->copy(*destination, *source, size); }, samples, 3e-3);
  to.verify(*destination, {size / 4}, 1, "a copy from " + from.info.id);
  return rate;
}

PeerPath set_mutual_access(const Gpu& from, const Gpu& to, bool on) {
  to.device->set_peer_access(*from.device, on);
  return from.device->set_peer_access(*to.device, on);
}

void measure_pair(Lab& lab, const Gpu& from, const Gpu& to, Bytes size) {
  const Place place = Place::pair(Place(from.info.id), Place(to.info.id));
  const Bytes brief = std::min(size, brief_size);
  const PeerPath without_access = set_mutual_access(from, to, false);
  if (without_access == PeerPath::none) {
    lab.unmeasured(gpu_peer_bandwidth.id, "the back end cannot copy between these devices", place);
    return;
  }
  if (without_access == PeerPath::through_host) {
    lab.record(gpu_peer_staged.id, pair_rate(from, to, from, brief, lab.point_samples()), {{"size", brief}}, place);
  } else {
    lab.unmeasured(gpu_peer_staged.id, "the driver copies directly even without peer access", place);
  }

  const bool direct = set_mutual_access(from, to, true) == PeerPath::direct;
  const bool push = pair_rate(from, to, from, brief, 1).value >= pair_rate(from, to, to, brief, 1).value;
  lab.record(gpu_peer_bandwidth.id, pair_rate(from, to, push ? from : to, size, lab.point_samples()),
             {{"size", size}, {"path", direct ? "direct" : "through the host"}, {"mode", push ? "push" : "pull"}},
             place);
  // Without an NVSwitch, a card has at most eight peers at a time.
  set_mutual_access(from, to, false);
}

void measure_pairs(Lab& lab) {
  const auto& cards = lab.shared<Cards>();
  for (const Gpu& from : cards.gpus) {
    for (const Gpu& to : cards.gpus) {
      if (&from != &to) measure_pair(lab, from, to, cards.size);
    }
  }
}

/// Bytes a second since the lane's timer started, in which it made `copies`.
double timed_rate(const CopyLane& lane, int copies) {
  return static_cast<double>(lane.size()) * copies / std::max(lane.stream->timer_seconds(), 1e-9);
}

double rate_alone(const CopyLane& lane) {
  lane.stream->start_timer();
  lane.enqueue();
  lane.stream->stop_timer();
  return timed_rate(lane, 1);
}

void measure_direction(Lab& lab, const std::deque<CopyLane>& lanes, const MetricSpec& together,
                       const MetricSpec& contended) {
  constexpr int copies = 4;
  const auto& gpus = lab.shared<Cards>().gpus;
  const auto copy_on_all = [&] {
    for (const auto& lane : lanes) lane.stream->start_timer();
    for (int i = 0; i < copies; ++i) {
      for (const auto& lane : lanes) lane.enqueue();
    }
    for (const auto& lane : lanes) lane.stream->stop_timer();
    for (const auto& lane : lanes) lane.stream->wait();
  };
  double bytes = 0;
  for (const auto& lane : lanes) bytes += static_cast<double>(lane.size()) * copies;

  std::vector<std::vector<double>> own_rates(lanes.size());
  const Figure total = lab.sample([&] {
    const double seconds = gpus.front().host_seconds(copy_on_all);
    for (std::size_t i = 0; i < lanes.size(); ++i) own_rates[i].push_back(timed_rate(lanes[i], copies));
    return bytes / seconds;
  });
  for (const auto& lane : lanes) lane.verify();
  lab.record(together.id, total, {{"cards", lanes.size()}});

  for (std::size_t i = 0; i < lanes.size(); ++i) {
    Fields conditions = gpus[i].placement();
    conditions["cards"] = lanes.size();
    conditions["alone"] = lab.sample([&] { return rate_alone(lanes[i]); }, lab.point_samples()).value;
    lab.record(contended.id, median_of(own_rates[i]), conditions, Place(gpus[i].info.id));
  }
}

void measure_together(Lab& lab) {
  const auto& cards = lab.shared<Cards>();
  measure_direction(lab, cards.uploads, gpu_h2d_together, gpu_h2d_contended);
  measure_direction(lab, cards.downloads, gpu_d2h_together, gpu_d2h_contended);
}

Plan plan(const Lab& lab) {
  // Alone, with no --device, the binary looks for the cards itself.
  const std::size_t cards = lab.options.devices.empty() ? 2 : lab.options.devices.size();
  if (cards < 2) throw Skip("needs two GPUs");
  const auto buffers = 2 * static_cast<unsigned>(cards);
  const auto count = static_cast<double>(cards);
  return {.seconds = 1 + 0.6 * count + 0.1 * count * (count - 1),
          .memory = buffers * host_buffer_size(lab, wanted_size, buffers)};
}

}  // namespace

Benchmark define_benchmark() {
  return {
      .id = "gpu-peer",
      .topic = "gpu",
      .scope = Scope::all_devices,
      .summary = "GPU-to-GPU copies, and all cards copying at once",
      .method =
          "Copies between each ordered pair with peer access off, then on, where the faster of push and pull is "
          "measured afresh. Then every card copies from, and to, pinned memory on its own NUMA node at once, and "
          "all bytes are divided by the wall time. Each card's own rate is timed meanwhile, and then alone. All "
          "data is verified.",
      .plan = plan,
      .experiments = {{"pairs", measure_pairs, {gpu_peer_bandwidth, gpu_peer_staged}},
                      {"together",
                       measure_together,
                       {gpu_h2d_together, gpu_d2h_together, gpu_h2d_contended, gpu_d2h_contended}}}};
}

}  // namespace hwlimits
