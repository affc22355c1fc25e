// Every pair of ranks, in rounds of disjoint pairs, so that the time grows with the number of ranks and not its
// square. Only the two ranks of a pair wait for each other.
#include <mpi.h>

#include <iostream>
#include <numeric>
#include <sstream>

#include "analysis/statistics.hpp"
#include "machine/files.hpp"
#include "machine/inventory.hpp"
#include "mpi/bisection.hpp"
#include "mpi/chosen_port.hpp"
#include "mpi/ranks.hpp"
#include "protocol/link_report.hpp"
#include "result/result_json.hpp"
#include "support/pairings.hpp"
#include "support/text.hpp"

namespace hwlimits {
namespace {

constexpr Bytes message_size = 512 * KiB;
constexpr int window = 4;

/// Nothing when a payload arrived changed. Both ranks call it, and both get the figures.
std::optional<LinkFigures> measure_link(int own, int other, const Messages& messages) {
  LinkFigures figures{};
  bool intact = true;
  const auto sample = [&](Order order, bool leads, double seconds) {
    const Partner partner{other, leads};
    const double legs = order.exchange == Exchange::stream ? window : 2;
    const double once = agree(legs * exchange(order, partner, messages).seconds, partner);
    order.repeats = static_cast<std::uint64_t>(std::clamp(seconds / once, 1.0, 1e5));
    std::vector<double> samples;
    // A link that is far too slow must end with a figure, and not pass for a hung one.
    for (double spent = 0; samples.size() < 9 && spent < 1;) {
      const double started = now_seconds();
      const Timing timing = exchange(order, partner, messages);
      intact = intact && timing.intact;
      samples.push_back(order.exchange == Exchange::stream ? message_size / timing.seconds : timing.seconds);
      spent += agree(now_seconds() - started, partner);
    }
    // Only the leader reads the clock.
    if (!leads) samples = {0};
    const Figure figure = median_of(samples);
    const auto [least, most] = std::minmax_element(samples.begin(), samples.end());
    return agree(std::array{figure.low.value_or(*least), figure.value, figure.high.value_or(*most)}, partner);
  };
  figures[0] = sample({Exchange::ping_pong, 8, 10}, own < other, 1e-3);
  figures[1] = sample({Exchange::stream, message_size, 1, window}, own < other, 3e-3);
  figures[2] = sample({Exchange::stream, message_size, 1, window}, own > other, 3e-3);
  return intact ? std::optional(figures) : std::nullopt;
}

struct Link {
  int partner = -1;
  bool intact = true;
  LinkFigures figures{};
};

/// Rank 0 gets every rank's link of each round.
std::vector<Link> measure_rounds(const MpiSession& session, std::size_t rounds) {
  const Messages messages(window * message_size);
  std::vector<Link> own(rounds);
  const auto rank = static_cast<std::size_t>(session.rank);
  for (std::size_t round = 0; round < rounds; ++round) {
    for (const auto& [first, second] : pairings_of_round(session.size, round)) {
      if (first != rank && second != rank) continue;
      const int partner = static_cast<int>(first + second - rank);
      meet(partner);
      const auto figures = measure_link(session.rank, partner, messages);
      own[round] = {partner, figures.has_value(), figures.value_or(LinkFigures{})};
    }
  }
  std::vector<Link> all(rank == 0 ? rounds * session.size : 0);
  const int size = static_cast<int>(rounds * sizeof(Link));
  MPI_Gather(own.data(), size, MPI_BYTE, all.data(), size, MPI_BYTE, 0, MPI_COMM_WORLD);
  return all;
}

/// Announced in place of a number of rounds.
constexpr std::uint64_t across_the_cut = UINT64_MAX;

Figure bisection_by_rank(const MpiSession& session) {
  std::vector<int> order(session.size);
  std::iota(order.begin(), order.end(), 0);
  return measure_bisection(order, message_size, window);
}

/// Rank 0 says how many rounds come next, and 0 at the end.
class LinkRounds {
 public:
  explicit LinkRounds(const Lab& lab) : seating(lab) {}
  LinkRounds(const LinkRounds&) = delete;
  LinkRounds& operator=(const LinkRounds&) = delete;
  ~LinkRounds() {
    if (seating.session.rank == 0) announce(0);
  }

  static std::uint64_t announce(std::uint64_t rounds) {
    MPI_Bcast(&rounds, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    return rounds;
  }

  const Seating seating;
};

bool follow(Lab& lab) {
  const MpiSession& session = lab.shared<LinkRounds>().seating.session;
  if (session.rank == 0) return false;
  while (const auto rounds = LinkRounds::announce(0)) {
    if (rounds == across_the_cut) {
      bisection_by_rank(session);
    } else {
      measure_rounds(session, rounds);
    }
  }
  return true;
}

void all_pairs(Lab& lab) {
  const Seating& seating = lab.shared<LinkRounds>().seating;
  seating.require_usable();
  seating.record_facts(lab);
  const auto size = static_cast<std::size_t>(seating.session.size);
  // Within the time that a run allows, and the size of one result file.
  const std::size_t rounds =
      std::min({pairing_rounds(size), lab.by_effort<std::size_t>(16, 64, 512), 1 + 50'000 / size});
  if (rounds < pairing_rounds(size))
    lab.fact("mpi.link.rounds", fmt::format("{} of {}", rounds, pairing_rounds(size)));
  const auto links = measure_rounds(seating.session, LinkRounds::announce(rounds));
  const bool one_each = seating.nodes().size() == size;
  const auto place = [&](int rank) { return one_each ? Place::node(seating.node_of(rank)) : Place::rank(rank); };
  for (std::size_t i = 0; i < links.size(); ++i) {
    const int rank = static_cast<int>(i / rounds);
    const Link& link = links[i];
    if (link.partner < rank) continue;
    if (!link.intact)
      throw WrongOutput("a message between {} and {} arrived changed", place(rank), place(link.partner));
    for (const auto& metric :
         link_metrics(place(rank), place(link.partner), link.figures, seating.placement(rank, link.partner)))
      lab.record(metric.id, metric.figure, metric.conditions, metric.on);
  }
}

void bisection(Lab& lab) {
  const Seating& seating = lab.shared<LinkRounds>().seating;
  seating.require_usable();
  if (seating.nodes().size() < 2) throw Skip("needs ranks on two nodes or more");
  const int pairs = seating.session.size / 2;
  LinkRounds::announce(across_the_cut);
  lab.record(mpi_metric::bisection.id, bisection_by_rank(seating.session),
             {{"placement", seating.placement(0, pairs)}, {"pairs", pairs}});
}

void measure_cut(Lab& lab, const std::string& file) {
  const auto nodes = split(read_user_file(file, 256 * MiB), '\n');
  const MpiSession session;
  const Pin pin(nearest_to_adapter(lab.topology.cpus).front());
  // A launcher may number the nodes its own way.
  std::vector<int> order(nodes.size(), -1);
  const auto own = std::find(nodes.begin(), nodes.end(), machine_name());
  if (own != nodes.end()) order[own - nodes.begin()] = session.rank;
  MPI_Allreduce(MPI_IN_PLACE, order.data(), static_cast<int>(order.size()), MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  if (contains(order, -1)) throw Error("the launcher did not start a rank on each node");
  lab.record(mpi_metric::bisection.id, measure_bisection(order, message_size, window),
             {{"placement", "cross-node"}, {"pairs", order.size() / 2}});
  if (session.rank == 0) std::cout << to_json(lab.take_records()) << std::flush;
}

void follow_schedule(Lab& lab, const std::string& file, std::optional<ChosenPort> port) {
  std::istringstream schedule(read_user_file(file, 256 * MiB));
  const MpiSession session;
  const Pin pin(nearest_to_adapter(lab.topology.cpus, port ? port->adapter() : 0).front());
  const Messages messages(window * message_size);
  // One write a line, so that the launcher cannot mix two ranks' lines.
  const auto report = [&](const char* event, const std::string& rest) {
    std::cout << fmt::format("{} {} {} {}\n", link_marker, event, session.rank, rest) << std::flush;
  };
  report("hello", machine_name());
  for (int first = 0, second = 0; schedule >> first >> second;) {
    if (std::max(first, second) >= session.size)
      throw Error("the launcher started {} for more nodes; name one that suits this MPI with --launcher",
                  counted(session.size, "rank"));
    if (first != session.rank && second != session.rank) continue;
    const int partner = first + second - session.rank;
    std::string line = std::to_string(partner);
    report("begin", line);
    meet(partner);
    const auto figures = measure_link(session.rank, partner, messages);
    if (port && port->has_carried(window * message_size)) report("carried", line);
    for (const auto& figure : figures.value_or(LinkFigures{}))
      line += fmt::format(" {:.6g} {:.6g} {:.6g}", figure[0], figure[1], figure[2]);
    if (session.rank < partner) report(figures ? "done" : "changed", line);
  }
}

void print_library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  std::cout << text.data() << '\n';
}

/// For the Slurm job; link_report.hpp has the roles.
void serve_job(Lab& lab, const std::string& role) {
  if (role == "library") return print_library();
  const std::string rest = role.substr(role.find('=') + 1);
  if (role.starts_with("cut=")) return measure_cut(lab, rest);
  if (!role.starts_with("port=")) return follow_schedule(lab, role, {});
  const auto comma = rest.find(',');
  follow_schedule(lab, rest.substr(comma + 1), ChosenPort(rest.substr(0, comma)));
}

}  // namespace

Benchmark define_benchmark() {
  return {.id = link_benchmark,
          .topic = "mpi",
          .scope = Scope::ranks,
          .summary = "Latency and bandwidth between every pair of ranks, and across a cut",
          .method =
              "Rounds of disjoint pairs. Each pair times 8 B round trips, then streams verified 512 KiB messages "
              "four deep, each way in turn. For the bisection, the first half of the ranks stream to the second at "
              "once, and the rates are summed; the slower direction counts.",
          .plan = [](const Lab&) { return Plan{.seconds = 0.6, .memory = 4 * window * message_size}; },
          .experiments = {{"pairs", all_pairs, {mpi_metric::link_latency, mpi_metric::link_bandwidth}},
                          {"bisection", bisection, {mpi_metric::bisection}}},
          .helper = serve_job,
          .follow = follow};
}

}  // namespace hwlimits
