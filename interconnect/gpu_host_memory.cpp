// Two ways round the copies: kernels that work on the host's memory in place, and managed memory, whose pages the
// driver moves when they are touched. The card's L2 may keep lines of the host's memory, so the first cycles
// through more than it holds. Each launch takes one piece, which a display's watchdog allows even on a slow link.
#include <numeric>

#include "harness/pattern.hpp"
#include "interconnect/transfer_size.hpp"

namespace hwlimits {
namespace {

MetricSpec rate_spec(const char* id, const char* label, const char* row, const char* column,
                     double least_difference) {
  return {.id = id,
          .unit = unit::bandwidth,
          .better = Better::higher,
          .label = label,
          .least_difference = least_difference,
          .remedy = remedy::slow_link,
          .cell = {"No copy", row, column}};
}

const MetricSpec zero_copy_read =
    rate_spec("gpu.zero_copy.read", "Kernel reads host memory", "to device", "in place", usual_least_difference);
const MetricSpec zero_copy_write =
    rate_spec("gpu.zero_copy.write", "Kernel writes host memory", "to host", "in place", usual_least_difference);
// The host's kernel handles every fault, and so these vary as its other work does.
const MetricSpec managed_h2d =
    rate_spec("gpu.managed.h2d", "Managed memory to device", "to device", "managed", 0.25);
const MetricSpec managed_d2h = rate_spec("gpu.managed.d2h", "Managed memory to host", "to host", "managed", 0.25);

constexpr Bytes largest_piece = 32 * MiB;
constexpr std::uint32_t hosts_seed = 1;
constexpr std::uint32_t cards_seed = 2;

/// Both sides' work on shared buffers of one size.
class Exchange {
 public:
  Exchange(const Gpu& gpu, Bytes size) : gpu_(gpu), sent_(size / 4), received_(size) {
    for (std::size_t i = 0; i < sent_.size(); ++i) sent_[i] = array_word(i, hosts_seed);
    sum_ = std::accumulate(sent_.begin(), sent_.end(), 0U);
  }

  void host_writes(const Buffer& buffer) const { gpu_.device->write_shared(buffer, sent_.data()); }
  void host_reads(const Buffer& buffer) { gpu_.device->read_shared(received_.data(), buffer); }
  void card_reads(const Buffer& buffer) {
    gpu_.launch("inplace_read", shape(), {buffer, rounds_, checksum_.expecting(sum_)});
  }
  void card_writes(const Buffer& buffer) const {
    gpu_.launch("inplace_write", shape(), {buffer, rounds_, cards_seed});
  }

  void verify_cards_reads() { checksum_.verify("a kernel that reads the host's memory"); }
  void verify_hosts_read() const {
    verify_on_host(received_, cards_seed,
                   fmt::format("a kernel on {} that writes the host's memory", gpu_.info.id));
  }

 private:
  Shape shape() const { return {received_.size() / (Bytes{64} * rounds_ * gpu_.block_size()), gpu_.block_size()}; }

  const Gpu& gpu_;
  std::uint32_t rounds_ = gpu_.block_size() == 1 ? 1024 : 4;
  std::vector<std::uint32_t> sent_;
  std::vector<std::byte> received_;
  std::uint32_t sum_ = 0;
  Checksum checksum_{gpu_};
};

void measure_in_place(Lab& lab) {
  const Gpu& gpu = lab.shared<Gpu>();
  const Bytes total = transfer_size(gpu, gpu.uncached_size(), 2);
  const Bytes size = std::min(largest_piece, total / 4);
  Exchange exchange(gpu, size);
  std::vector<std::unique_ptr<Buffer>> pieces(total / size);
  for (auto& piece : pieces) {
    piece = gpu.device->allocate_shared(size, Sharing::mapped);
    exchange.host_writes(*piece);
  }
  Fields conditions = gpu.working_set(total);
  conditions.merge(gpu.placement());
  std::size_t launches = 0;
  const auto record = [&](const MetricSpec& metric, const std::function<void(const Buffer&)>& launch) {
    const Turn turn = gpu.take_turn();
    launches = 0;
    const auto enqueue = [&] { launch(*pieces[launches++ % pieces.size()]); };
    // The first load wakes the card and its link for both.
    if (&metric == &zero_copy_read) gpu.warm_up(enqueue);
    lab.record(metric.id, gpu.rate(static_cast<double>(size), enqueue, lab.samples(), 3e-3), conditions);
  };
  record(zero_copy_read, [&](const Buffer& piece) { exchange.card_reads(piece); });
  exchange.verify_cards_reads();
  record(zero_copy_write, [&](const Buffer& piece) { exchange.card_writes(piece); });
  for (std::size_t i = 0; i < std::min(launches, pieces.size()); ++i) {
    exchange.host_reads(*pieces[i]);
    exchange.verify_hosts_read();
  }
}

void measure_managed(Lab& lab) {
  const Gpu& gpu = lab.shared<Gpu>();
  // A card that runs short of memory for such pages can hang, so they take a sixteenth of its room at most.
  const Bytes size = std::min(transfer_size(gpu, largest_piece, 3), std::bit_floor(gpu.room() / 16));
  if (size < 64 * KiB) throw Skip("too little of the card's memory is free");
  const auto buffer = gpu.device->allocate_shared(size, Sharing::managed);
  Exchange exchange(gpu, size);
  const auto bytes = static_cast<double>(size);
  const Turn turn = gpu.take_turn();
  const Figure to_card = lab.sample(
      [&] {
        exchange.host_writes(*buffer);
        return bytes / gpu.host_seconds([&] { exchange.card_reads(*buffer); });
      },
      lab.point_samples());
  exchange.verify_cards_reads();
  const Figure to_host = lab.sample(
      [&] {
        gpu.host_seconds([&] { exchange.card_writes(*buffer); });
        return bytes / gpu.host_seconds([&] { exchange.host_reads(*buffer); });
      },
      lab.point_samples());
  exchange.verify_hosts_read();
  lab.record(managed_h2d.id, to_card, {{"size", size}});
  lab.record(managed_d2h.id, to_host, {{"size", size}});
}

Plan plan(const Lab& lab) {
  return {.seconds = 1.1, .memory = host_buffer_size(lab, 256 * MiB, 2) * 5 / 4, .solo_share = 0.2};
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "gpu-host-memory",
          .topic = "gpu",
          .scope = Scope::each_device,
          .summary = "Kernels that work on the host's memory in place, and managed memory",
          .method =
              "A kernel reads or writes pinned host memory across the link, in a cycle of buffers that no cache "
              "holds. In managed memory, a kernel reads 32 MiB that the host has just written, and one host thread "
              "copies out what a kernel has just written, with no hint to the driver. Each side verifies the "
              "other's data.",
          .plan = plan,
          .experiments = {{"in_place", measure_in_place, {zero_copy_read, zero_copy_write}},
                          {"managed", measure_managed, {managed_h2d, managed_d2h}}}};
}

}  // namespace hwlimits
