// Messages from one card's memory to another's, through an MPI that takes device buffers. Any other MPI would crash
// on such a buffer, so none is passed until the library has said yes.
#include "device/discovery.hpp"
#include "harness/gpu.hpp"
#include "machine/library.hpp"
#include "mpi/lockstep.hpp"
#include "mpi/ranks.hpp"
#include "protocol/mpi_metrics.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

constexpr Bytes largest_size = 64 * MiB;
constexpr int deepest_window = 16;
/// In place of a window.
constexpr int round_trips = 0;
constexpr int payload_tag = 0;
constexpr int answer_tag = 1;

struct Job {
  explicit Job(const Lab& lab) : seating(lab) {}

  const Seating seating;
  const Lockstep lockstep;
};

bool says_yes_to(const char* runtime) {
  // An empty name stands for the program with all its libraries.
  auto* query = Library("").find<int()>(fmt::format("MPIX_Query_{}_support", runtime).c_str());
  return query != nullptr && query() == 1;
}

/// The back ends whose buffers the MPI takes. Throws Skip for none.
std::vector<std::string> backends_of_mpi() {
  const std::string library = library_name();
  const bool is_cray = library.find("CRAY") != std::string::npos;
  if (is_cray && environment("MPICH_GPU_SUPPORT_ENABLED") == "1") return {"cuda", "hip"};
  std::vector<std::string> backends;
  if (says_yes_to("cuda")) backends.emplace_back("cuda");
  // Open MPI says rocm where MPICH says hip.
  if (says_yes_to("rocm") || says_yes_to("hip")) backends.emplace_back("hip");
  if (backends.empty()) {
    throw Skip("{} does not say that it takes GPU buffers; {}", library,
               is_cray ? "set MPICH_GPU_SUPPORT_ENABLED=1" : "build hwlimits with a GPU-aware MPI");
  }
  return backends;
}

/// A partner on the same node takes the second card, unless the launcher has given each rank its own.
std::string own_card(const Lab& lab, bool takes_second) {
  const auto ids = lab.options.devices.empty() ? default_devices() : lab.options.devices;
  return takes_second && ids.size() > 1 ? ids[1] : ids[0];
}

/// Rank 0 and its partner, each with a card.
class Pair {
 public:
  Pair(Lab& lab, const Seating& seating, const Group& two)
      : lab_(lab), two_(two), leads_(seating.session.rank == 0) {
    const int second = seating.partner_of_first();
    const bool shares_node = seating.node_of(0) == seating.node_of(second);
    partner_ = leads_ ? second : 0;
    placement = seating.placement(0, second);
    DeviceInfo card;
    two.all_do([&] {
      // First, so that no GPU driver is started in vain.
      const auto backends = backends_of_mpi();
      card = device_info(own_card(lab, shares_node && !leads_));
      if (!contains(backends, split(card.id, ':').front()))
        throw Skip("{} takes buffers of {}, and not those of {}", library_name(), join(backends, " and "), card.id);
    });
    const auto addresses = two.gather(std::hash<std::string>()(card.pci_address));
    if (shares_node && addresses[0] == addresses[1]) throw Skip("needs two GPUs, and both ranks have the same one");
    two.all_do([&] { gpu_.emplace(lab, card.id); });
    capacity = static_cast<Bytes>(
        -two.together([&] { return -static_cast<double>(gpu_->fitting_size(largest_size, 2)); }));
    two.all_do([&] {
      sent_ = gpu_->filled(capacity, seed_of(leads_));
      received_ = gpu_->device->allocate(capacity);
      // MPI works with the card that is current.
      gpu_->stream->native();
    });
  }

  /// Each sample's seconds for one message, one way.
  std::vector<double> samples(Bytes size, int window, std::size_t count, double sample_seconds) const {
    // MPI registers a buffer with the network on its first use.
    seconds(size, window, 1);
    const double once = seconds(size, window, 1);
    const int repeats = static_cast<int>(std::clamp(lab_.sample_seconds(sample_seconds) / once, 1.0, 1e5));
    two_.all_do([&] {
      gpu_->fill(*received_, spoilt_seed);
      gpu_->stream->wait();
    });
    std::vector<double> times(count);
    for (double& time : times)
      time = seconds(size, window, repeats) / repeats / (window == round_trips ? 2 : window);
    two_.all_do([&] {
      if (window != round_trips && leads_) return;
      gpu_->verify(*received_, {size * std::max(window, 1) / 4}, seed_of(!leads_),
                   "a message of " + format_bytes(size));
    });
    return times;
  }

  const char* placement;
  Bytes capacity = 0;

 private:
  static constexpr std::uint32_t spoilt_seed = 3;
  static std::uint32_t seed_of(bool leads) { return leads ? 1 : 2; }

  void round_trip(int size) const {
    if (leads_) MPI_Send(sent_->address, size, MPI_BYTE, partner_, payload_tag, MPI_COMM_WORLD);
    MPI_Recv(received_->address, size, MPI_BYTE, partner_, payload_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (!leads_) MPI_Send(sent_->address, size, MPI_BYTE, partner_, payload_tag, MPI_COMM_WORLD);
  }

  /// Each message has its own part of the buffer. Only the answer shows that all have arrived.
  void stream(int size, int window) const {
    std::vector<MPI_Request> requests(window);
    auto* part = static_cast<std::byte*>(leads_ ? sent_->address : received_->address);
    for (MPI_Request& request : requests) {
      if (leads_) MPI_Isend(part, size, MPI_BYTE, partner_, payload_tag, MPI_COMM_WORLD, &request);
      if (!leads_) MPI_Irecv(part, size, MPI_BYTE, partner_, payload_tag, MPI_COMM_WORLD, &request);
      part += size;
    }
    MPI_Waitall(window, requests.data(), MPI_STATUSES_IGNORE);
    if (leads_) MPI_Recv(nullptr, 0, MPI_BYTE, partner_, answer_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (!leads_) MPI_Send(nullptr, 0, MPI_BYTE, partner_, answer_tag, MPI_COMM_WORLD);
  }

  /// The leader's time, on both.
  double seconds(Bytes size, int window, int repeats) const {
    const double own = seconds_for([&] {
      for (int i = 0; i < repeats; ++i) {
        if (window == round_trips) {
          round_trip(static_cast<int>(size));
        } else {
          stream(static_cast<int>(size), window);
        }
      }
    });
    // An exchange, so that both leave it together.
    return two_.gather(own).front();
  }

  const Lab& lab_;
  const Group& two_;
  bool leads_;
  int partner_;
  std::optional<Gpu> gpu_;
  std::unique_ptr<Buffer> sent_;
  std::unique_ptr<Buffer> received_;
};

Figure stream_rate(const Pair& pair, Bytes size, std::size_t count, double sample_seconds) {
  const auto window = static_cast<int>(std::clamp<Bytes>(pair.capacity / size, 1, deepest_window));
  auto rates = pair.samples(size, window, count, sample_seconds);
  for (double& rate : rates) rate = static_cast<double>(size) / rate;
  return median_of(rates);
}

void measure_pair(Lab& lab, const Pair& pair) {
  // On a slow link, larger messages would add only time.
  constexpr double long_message = 20e-3;
  const Fields conditions{{"placement", pair.placement}};
  Curve times{.id = "mpi.gpu.ping_pong",
              .label = "Ping-pong between GPUs against the message's size",
              .x_unit = unit::bytes,
              .unit = unit::seconds,
              .conditions = conditions};
  Curve rates{.id = "mpi.gpu.stream",
              .label = "Stream between GPUs against the message's size",
              .x_unit = unit::bytes,
              .unit = unit::bandwidth,
              .conditions = conditions};
  for (Bytes size = 8; size <= pair.capacity; size *= 2) {
    const auto x = static_cast<double>(size);
    times.points.push_back({x, median_of(pair.samples(size, round_trips, lab.point_samples(), 1e-3))});
    rates.points.push_back({x, stream_rate(pair, size, lab.point_samples(), 1e-3)});
    if (size >= MiB && deepest_window * times.points.back().figure.value > long_message) break;
  }
  const auto best = std::max_element(rates.points.begin(), rates.points.end(), [](const Point& a, const Point& b) {
    return a.figure.value < b.figure.value;
  });
  const auto best_size = static_cast<Bytes>(best->x);
  lab.record(mpi_metric::gpu_latency.id, median_of(pair.samples(8, round_trips, lab.samples(), 10e-3)), conditions)
      .conditions["size"] = 8;
  lab.record(mpi_metric::gpu_bandwidth.id, stream_rate(pair, best_size, lab.samples(), 10e-3), conditions)
      .conditions["size"] = best_size;
  lab.record(std::move(times));
  lab.record(std::move(rates));
}

void on_every_rank(Lab& lab) {
  const Job& job = lab.shared<Job>();
  const Seating& seating = job.seating;
  seating.require_usable();
  const bool takes_part = seating.session.rank == 0 || seating.session.rank == seating.partner_of_first();
  const Group two(takes_part ? 0 : 1);
  std::exception_ptr fault;
  try {
    if (takes_part) measure_pair(lab, Pair(lab, seating, two));
  } catch (const Error&) {
    fault = std::current_exception();
  }
  job.lockstep.world.rest();
  if (fault) std::rethrow_exception(fault);
}

void measure(Lab& lab) {
  const Job& job = lab.shared<Job>();
  job.lockstep.lead();
  on_every_rank(lab);
  job.seating.record_facts(lab);
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = "mpi-gpu",
          .topic = "mpi",
          .scope = Scope::ranks,
          .summary = "Latency and bandwidth between two ranks' GPU buffers, where the MPI takes them",
          .method =
              "Latency is half a round trip of 8 B. Bandwidth is that of windows of up to 16 nonblocking sends, at "
              "the best size up to 64 MiB, measured afresh. All buffers are device memory, and what arrives is "
              "verified on the card.",
          // The GPUs may be on other nodes than the one that plans.
          .plan = [](const Lab&) { return Plan{.seconds = 1.5}; },
          .experiments = {{"device_buffers", measure, {mpi_metric::gpu_latency, mpi_metric::gpu_bandwidth}}},
          .follow = [](Lab& lab) { return lab.shared<Job>().lockstep.follow({[&] { on_every_rank(lab); }}); }};
}

}  // namespace hwlimits
