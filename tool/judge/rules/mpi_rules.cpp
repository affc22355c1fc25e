// MPI between two nodes against the port that carried it, and against a faster one that stood idle.
#include "judge/rules/examination.hpp"

namespace hwlimits {
namespace {

/// docs/health.md names the published figures behind this band.
constexpr Band of_rdma_port{0.82, 0.99, 0.6};
constexpr double least_of_tcp_port = 0.5;
/// One TCP stream seldom fills a faster port, however well it is tuned.
constexpr double most_asked_of_tcp = 10e9 / 8;
/// Up to this rate InfiniBand's code takes a fifth of the bits.
constexpr double fastest_with_8b10b = 40e9 / 8;

bool is_live_rdma(const Part& port) { return port.holds("net.rdma") && port.holds("net.up"); }
bool is_infiniband(const Part& port) { return port.text("net.link_layer") == "InfiniBand"; }
std::string gigabits(double rate) { return fmt::format("{:g} Gb/s", rate * 8 / 1e9); }

std::optional<double> in_guest(const Examination& exam, double floor) {
  return exam.is_virtual ? std::optional(floor) : std::nullopt;
}

/// How the messages went, from a condition such as "RDMA over mlx5_0 and RDMA over mlx5_1".
struct Route {
  Route(const Examination& exam, const Metric& metric) : transport(text_in(metric.conditions, "transport")) {
    // IP over InfiniBand moves the adapter's counters too, so any TCP means TCP.
    is_tcp = transport.find("TCP over ") != std::string::npos;
    const auto words = split(transport, ' ');
    for (const auto& candidate : exam.ports) {
      const std::string name = candidate.place.name();
      const bool was_used = contains(words, name.substr(0, name.find(':')));
      if (!was_used || candidate.holds("net.rdma") == is_tcp || !candidate.rating("net.rate")) continue;
      // Of two ports on one adapter, either may have carried them.
      if (port == nullptr || candidate.rating("net.rate") < port->rating("net.rate")) port = &candidate;
    }
  }

  std::string transport;
  bool is_tcp = false;
  /// Null where none is known, with its rate.
  const Part* port = nullptr;
};

void judge_transport(Examination& exam, const Route& route) {
  if (route.is_tcp) {
    exam.note(host, "mpi.tcp",
              fmt::format(
                  "Messages between the nodes travel by {}. If they have InfiniBand or RoCE, MPI is not using it; "
                  "check how the library was built and launched.",
                  route.transport));
  }
  const Part* fastest = nullptr;
  const auto merit = [](const Part& port) { return std::pair(is_infiniband(port), port.rating("net.rate")); };
  for (const auto& port : exam.ports) {
    if (is_live_rdma(port) && (fastest == nullptr || merit(port) > merit(*fastest))) fastest = &port;
  }
  if (fastest == nullptr || (!route.is_tcp && !route.transport.starts_with("RDMA"))) return;
  const Verdict verdict = if_so(route.is_tcp, Verdict::warn);
  const std::string name = fastest->place.name();
  exam.check(exam.host, "mpi.transport", verdict,
             {fmt::format("the RDMA port {} is up, and is faster than TCP", name)})
      .explain(fmt::format("MPI uses TCP, and not the {} port {}", is_infiniband(*fastest) ? "InfiniBand" : "RDMA",
                           name),
               "Use an MPI library that was built with UCX or libfabric, drop any setting that names "
               "TCP, and see that the other node's port is up and that memlock is unlimited.")
      .losing(0.9)
      .value = route.transport;
}

void judge_mpi_bandwidth(Examination& exam, const Metric& bandwidth, const char* label, const Route& route) {
  const char* advice =
      "The other node's port, a switch or an adapter's PCIe slot may be slower, or other jobs may "
      "share the network. `hwlimits slurm` measures every link, and so finds which.";
  const bool may_be_capped = exam.is_virtual && route.port != nullptr && !is_infiniband(*route.port);
  if (route.port == nullptr || may_be_capped || !states_true_rate(exam.result, route.port->place)) {
    exam.hold_to_floor(bandwidth, label, floors::mpi_bandwidth,
                       route.port == nullptr ? "the rate of the port that carried it is unknown"
                                             : "a provider may cap the port below the rate that it states",
                       advice);
    return;
  }
  const double rate = *route.port->rating("net.rate");
  const double payload = is_infiniband(*route.port) && rate <= fastest_with_8b10b ? 0.8 * rate : rate;
  const double least =
      route.is_tcp ? least_of_tcp_port * std::min(rate, most_asked_of_tcp) : of_rdma_port.least * payload;
  const std::string normal = route.is_tcp ? "TCP should reach half of that, or 5 Gb/s" : of_rdma_port.text();
  const std::string basis = fmt::format("{} runs at {}; {}", route.port->place.name(), gigabits(rate), normal);
  exam.hold(bandwidth, label, {basis, least, {}, in_guest(exam, floors::mpi_bandwidth)}, Allowance::other_programs)
      .explain(fmt::format("MPI reaches {} of its port's {}; {}", format_percent(bandwidth.figure.value / rate),
                           gigabits(rate), normal),
               advice);
}

void judge_mpi_latency(Examination& exam, const Metric& latency, const char* label, const Route& route) {
  const bool is_roce = route.port != nullptr && route.port->text("net.link_layer") == "Ethernet";
  const char* advice =
      "Bind each rank to a core near its adapter, and look for other work on those cores and for congestion.";
  if (route.is_tcp || route.port == nullptr || !(is_roce || is_infiniband(*route.port))) {
    exam.hold_to_floor(latency, label, floors::mpi_latency,
                       "a band is known only for InfiniBand and for RDMA over Ethernet", advice);
    return;
  }
  const std::string normal =
      is_roce ? "1.4 to 2.7 µs is usual for RDMA over Ethernet" : "1 to 2 µs is usual for InfiniBand";
  exam.hold(latency, label, {normal, {}, is_roce ? 10e-6 : 5e-6, in_guest(exam, floors::mpi_latency)},
            Allowance::other_programs)
      .explain(fmt::format("A small MPI message takes {}; {}", quantity_of(latency), normal), advice);
}

}  // namespace

void judge_mpi(Examination& exam) {
  if (const std::string errors = exam.host.text("mpi.library_errors"); !errors.empty()) {
    exam.warn(host, "mpi.library_errors",
              fmt::format("The MPI library kept printing errors, and may have taken a slower way: \"{}\". In a "
                          "container, copies between processes need the right to trace (SYS_PTRACE).",
                          errors));
  }
  bool has_judged_transport = false;
  for (const auto& [id, label, rule] : {std::tuple{"mpi.bandwidth", "MPI bandwidth", &judge_mpi_bandwidth},
                                        std::tuple{"mpi.latency", "MPI latency", &judge_mpi_latency}}) {
    const Metric* metric = exam.host.metric(id);
    if (metric == nullptr) continue;
    if (text_in(metric->conditions, "placement") == "same-node") {
      exam.decline(*metric, label, "both ranks ran on one node, so no port carried it");
      continue;
    }
    const Route route(exam, *metric);
    if (!std::exchange(has_judged_transport, true)) judge_transport(exam, route);
    rule(exam, *metric, label, route);
  }
}

}  // namespace hwlimits
