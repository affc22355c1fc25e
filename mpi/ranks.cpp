#include "mpi/ranks.hpp"

#include <mpi.h>

#include <bit>
#include <set>

#include "analysis/ceilings.hpp"
#include "machine/inventory.hpp"
#include "machine/network.hpp"
#include "machine/process.hpp"
#include "mpi/chosen_port.hpp"
#include "support/hostlist.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

constexpr int order_tag = 100;
/// The send and receive buffers, and one from malloc.
constexpr int buffer_copies = 3;
/// One such message outlasts a sample.
constexpr Bytes long_message = 16 * MiB;

std::optional<Bytes> read_count(int index, MPI_Datatype type) {
  int width = 0;
  if (type != MPI_CHAR && type != MPI_DOUBLE) MPI_Type_size(type, &width);
  MPI_T_cvar_handle handle{};
  int count = 0;
  if ((width != 4 && width != 8) || MPI_T_cvar_handle_alloc(index, nullptr, &handle, &count) != MPI_SUCCESS)
    return {};
  static_assert(std::endian::native == std::endian::little, "a 4-byte value must land in the low half");
  Bytes value = 0;
  const bool read = count == 1 && MPI_T_cvar_read(handle, &value) == MPI_SUCCESS;
  MPI_T_cvar_handle_free(&handle);
  return read ? std::optional(value) : std::nullopt;
}

/// A rank with no part in the next orders must not spin beside those that are being timed.
Order await_order(bool is_partner) {
  Order order;
  for (int waiting = 0; !is_partner && waiting == 0; sleep_for(2e-4))
    MPI_Iprobe(0, order_tag, MPI_COMM_WORLD, &waiting, MPI_STATUS_IGNORE);
  MPI_Recv(&order, sizeof order, MPI_BYTE, 0, order_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return order;
}

void give(const Order& order, int rank) {
  MPI_Send(&order, sizeof order, MPI_BYTE, rank, order_tag, MPI_COMM_WORLD);
}

}  // namespace

MpiSession::MpiSession() {
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
}

MpiSession::~MpiSession() {
  // The others would wait for ever for a rank that left on an error; its exit makes the launcher end them.
  if (std::uncaught_exceptions() == 0) MPI_Finalize();
}

std::string library_name() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string all = text.data();
  // The rest may name the host that built it.
  return join(split(printable(all.substr(0, all.find_first_of(",\n"))), ' '), " ");
}

std::map<std::string, Bytes> library_settings(const std::string& part) {
  std::map<std::string, Bytes> settings;
  int level = 0;
  if (MPI_T_init_thread(MPI_THREAD_SINGLE, &level) != MPI_SUCCESS) return settings;
  int count = 0;
  MPI_T_cvar_get_num(&count);
  for (int index = 0; index < count; ++index) {
    std::array<char, 256> name{};
    int name_length = name.size();
    int no_length = 0;
    int verbosity = 0;
    int binding = 0;
    int scope = 0;
    MPI_Datatype type{};
    MPI_T_enum choices{};
    if (MPI_T_cvar_get_info(index, name.data(), &name_length, &verbosity, &type, &choices, nullptr, &no_length,
                            &binding, &scope) != MPI_SUCCESS ||
        binding != MPI_T_BIND_NO_OBJECT || lower_case(name.data()).find(part) == std::string::npos) {
      continue;
    }
    if (const auto value = read_count(index, type)) settings[name.data()] = *value;
  }
  MPI_T_finalize();
  return settings;
}

Seating::Seating(const Lab& lab) : seats_(session.size) {
  Seat own{.cpu = lab.topology.cpus.front().id, .memory_budget = lab.memory_budget};
  machine_name().copy(own.node.data(), own.node.size() - 1);
  const auto share = [&] {
    MPI_Allgather(&own, sizeof own, MPI_BYTE, seats_.data(), sizeof own, MPI_BYTE, MPI_COMM_WORLD);
  };
  share();
  // Ranks that the launcher left on the same CPUs take one core each, in order.
  const auto earlier = std::count_if(seats_.begin(), seats_.begin() + session.rank, [&](const Seat& seat) {
    return seat.node == own.node && seat.cpu == own.cpu;
  });
  Cpus cores = lab.topology.cores();
  std::ranges::sort(cores, {}, &Cpu::id);
  auto cpus = ids_of(nodes().size() > 1 ? nearest_to_adapter(cores) : cores);
  for (const auto& cpu : lab.topology.cpus) {
    if (!contains(cpus, cpu.id)) cpus.push_back(cpu.id);
  }
  own.cpu = cpus[earlier % cpus.size()];
  own.memory_budget /= std::min<Bytes>(
      2, std::count_if(seats_.begin(), seats_.end(), [&](const Seat& seat) { return seat.node == own.node; }));
  pin_.emplace(std::vector{own.cpu});
  share();
}

std::vector<std::string> Seating::nodes() const {
  std::set<std::string> names;
  for (const auto& seat : seats_) names.emplace(seat.node.data());
  return {names.begin(), names.end()};
}

const char* Seating::placement(int a, int b) const { return node_of(a) == node_of(b) ? "same-node" : "cross-node"; }

int Seating::partner_of_first() const {
  for (int rank = 1; rank < session.size; ++rank) {
    if (node_of(rank) != node_of(0)) return rank;
  }
  return 1;
}

Bytes Seating::affordable(Bytes wanted, int copies) const {
  for (const auto& seat : seats_) wanted = std::min(wanted, std::bit_floor(seat.memory_budget / copies));
  return wanted;
}

void Seating::require_usable() const {
  if (session.size < 2) throw Skip("needs two ranks and has one; start it with `mpirun -np 2` or `srun -n 2`");
  std::set<std::pair<std::string, int>> taken;
  for (const auto& seat : seats_) {
    if (!taken.emplace(seat.node.data(), seat.cpu).second)
      throw Skip("two ranks share CPU {}, which would time the scheduler; give each a CPU of its own", seat.cpu);
  }
  if (affordable(largest_message, buffer_copies) < 4 * MiB)
    throw Skip("the memory limit leaves no room for 4 MiB messages");
}

void Seating::record_facts(Lab& lab) const {
  lab.fact("mpi.library", library_name());
  lab.fact("mpi.ranks", session.size);
  lab.fact("mpi.hosts", format_hostlist(nodes()));
}

Ranks::Ranks(Lab& lab)
    : seating(lab),
      partner_(seating.partner_of_first()),
      capacity_(seating.affordable(largest_message, buffer_copies)) {}

Ranks::~Ranks() {
  for (int rank = 1; seating.session.rank == 0 && rank < seating.session.size; ++rank) give({Exchange::stop}, rank);
}

bool Ranks::follow(Lab& lab) {
  auto& ranks = lab.shared<Ranks>();
  const int rank = ranks.seating.session.rank;
  if (rank == 0) return false;
  for (Order order; (order = await_order(rank == ranks.partner_)).exchange != Exchange::stop;)
    ranks.take_part(order);
  return true;
}

Ranks& Ranks::leading(Lab& lab) {
  auto& ranks = lab.shared<Ranks>();
  ranks.seating.require_usable();
  ranks.seating.record_facts(lab);
  if (ranks.transport_.empty()) {
    ranks.transport_ = ranks.find_transport();
    ranks.fit_capacity_to_link();
  }
  lab.fact("mpi.transport", ranks.transport_);
  lab.fact("mpi.binding", fmt::format("rank 0 on CPU {}, rank {} on CPU {}", ranks.seating.cpu_of(0),
                                      ranks.partner_, ranks.seating.cpu_of(ranks.partner_)));
  return ranks;
}

Timing Ranks::take_part(const Order& order) {
  if (is_collective(order.exchange)) return exchange_among_all(order);
  // Filling the largest buffers takes longer than most passes do, so they grow only when an order needs them.
  const Bytes needed = order.exchange == Exchange::rotating ? capacity_ : order.size * order.window;
  const Bytes held = messages_ ? messages_->capacity() : 0;
  if (held == 0 || held < needed)
    messages_.emplace(std::max(needed, std::clamp(8 * held, 4 * MiB, std::max(capacity_, 4 * MiB))));
  const bool leads = seating.session.rank == 0;
  return exchange(order, {leads ? partner_ : 0, leads}, *messages_);
}

Timing Ranks::run(const Order& order) {
  for (int rank = 1; rank < seating.session.size; ++rank) {
    if (rank == partner_ || is_collective(order.exchange)) give(order, rank);
  }
  Timing timing = take_part(order);
  if (!timing.intact) throw WrongOutput("a message of {} arrived changed", format_bytes(order.size));
  return timing;
}

Order Ranks::lasting(double seconds, Order order) {
  const int legs = order.exchange == Exchange::stream || order.exchange == Exchange::duplex ? order.window : 2;
  if (order.size >= long_message) return order;
  order.repeats = calibrate(
      [&](std::uint64_t repeats) {
        order.repeats = repeats;
        return run(order).seconds * static_cast<double>(repeats * legs);
      },
      seconds, 1U << 20U);
  return order;
}

std::vector<Series> Ranks::alternate(const std::vector<Order>& orders, std::size_t samples) {
  std::vector<Series> series(orders.size());
  std::vector<std::vector<double>> times(orders.size());
  for (std::size_t round = 0; round < samples; ++round) {
    for (std::size_t i = 0; i < orders.size(); ++i) {
      if (times[i].size() > round) continue;
      Order order = orders[i];
      // Each of its trips is a sample, and three share one warm-up and one check.
      const bool is_long = order.size >= long_message && order.exchange != Exchange::local_copy;
      if (is_long) order.repeats = std::min<std::size_t>(3, samples - round);
      const Timing timing = run(order);
      append(times[i],
             is_long ? timing.trips : std::vector{timing.trips.empty() ? timing.seconds : median(timing.trips)});
      append(series[i].trips, timing.trips);
      series[i].faults = timing.faults;
    }
  }
  for (std::size_t i = 0; i < orders.size(); ++i) series[i].figure = of_calmest_stretch(median_of(times[i]));
  return series;
}

Fields Ranks::pair_conditions() const {
  return {{"placement", seating.placement(0, partner_)},
          {"transport", transport_},
          {"page_size", messages_->page_size()}};
}

/// The ports' own counters tell, where a library's settings list unused transports too.
std::string Ranks::find_transport() {
  const Order order{Exchange::ping_pong, 4 * MiB, 3};
  auto before = bytes_sent_by_port();
  run(order);
  std::vector<std::string> used;
  const auto is_shown = [&] {
    for (const auto& [port, sent] : bytes_sent_by_port()) {
      if (sent >= before[port] + order.size) used.push_back(port);
    }
    return !used.empty();
  };
  const bool is_local = seating.node_of(0) == seating.node_of(partner_);
  if (is_local ? is_shown() : once_counters_are_current(is_shown)) return join(used, " and ");
  return is_local ? "shared memory" : "unknown: no port counted it";
}

/// The sweeps move about a hundred times the largest message, which would take minutes on gigabit Ethernet.
void Ranks::fit_capacity_to_link() {
  constexpr double longest_message = 0.1;
  const Order order{Exchange::ping_pong, 4 * MiB, 3};
  const auto trips = run(order).trips;
  const double rate = static_cast<double>(order.size) / *std::min_element(trips.begin(), trips.end());
  capacity_ = std::clamp(std::bit_floor(static_cast<Bytes>(rate * longest_message)), order.size, capacity_);
}

Plan plan_for_ranks(const Lab& lab, double seconds, int copies, double repeat_seconds) {
  return {.seconds = seconds,
          .repeat_seconds = repeat_seconds,
          .memory = std::min(lab.memory_budget, 2 * copies * largest_message)};
}

}  // namespace hwlimits
