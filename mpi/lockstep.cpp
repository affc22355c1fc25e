#include "mpi/lockstep.hpp"

#include <array>
#include <limits>
#include <thread>

#include "machine/clock.hpp"
#include "machine/inventory.hpp"
#include "support/error.hpp"

namespace hwlimits {
namespace {

constexpr int no_more_experiments = -1;

struct SharedFault {
  bool is_skip = false;
  bool is_wrong_output = false;
  std::array<char, 512> text{};
};

}  // namespace

Group::Group(int colour) { MPI_Comm_split(MPI_COMM_WORLD, colour, 0, &communicator_); }

Group::~Group() {
  if (communicator_ != MPI_COMM_WORLD) MPI_Comm_free(&communicator_);
}

int Group::rank() const {
  int rank = 0;
  MPI_Comm_rank(communicator_, &rank);
  return rank;
}

int Group::size() const {
  int size = 0;
  MPI_Comm_size(communicator_, &size);
  return size;
}

double Group::together(const std::function<double()>& work) const {
  constexpr double never = std::numeric_limits<double>::max();
  /// As MPI_DOUBLE_INT lays it out.
  struct Entry {
    double value;
    int rank;
  };
  Entry failed_after{never, rank()};
  SharedFault fault;
  double result = 0;
  const double started = now_seconds();
  try {
    result = work();
  } catch (const std::exception& error) {
    failed_after.value = now_seconds() - started;
    fault.is_skip = dynamic_cast<const Skip*>(&error) != nullptr;
    fault.is_wrong_output = dynamic_cast<const WrongOutput*>(&error) != nullptr;
    fmt::format("on {}: {}", machine_name(), error.what()).copy(fault.text.data(), fault.text.size() - 1);
  }
  // The least of the negated results is the largest result.
  std::array<Entry, 2> least{failed_after, Entry{-result, rank()}};
  MPI_Allreduce(MPI_IN_PLACE, least.data(), least.size(), MPI_DOUBLE_INT, MPI_MINLOC, communicator_);
  if (least[0].value == never) return -least[1].value;
  fault = from(least[0].rank, fault);
  if (fault.is_skip) throw Skip("{}", fault.text.data());
  if (fault.is_wrong_output) throw WrongOutput("{}", fault.text.data());
  throw Error("{}", fault.text.data());
}

void Group::all_do(const std::function<void()>& work) const {
  together([&] {
    work();
    return 0;
  });
}

void Group::rest() const {
  work_while_waiting([](bool have_all_called) {
    if (!have_all_called) std::this_thread::sleep_for(std::chrono::microseconds(200));
    return have_all_called;
  });
}

void Group::work_while_waiting(const std::function<bool(bool)>& step) const {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(communicator_, &request);
  for (int done = 0; !step(done != 0);) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

Lockstep::~Lockstep() {
  if (world.rank() == 0) lead(no_more_experiments);
}

bool Lockstep::follow(const std::vector<std::function<void()>>& experiments) const {
  if (world.rank() == 0) return false;
  for (int next = 0; (next = world.from(0, 0)) != no_more_experiments;) {
    try {
      experiments.at(next)();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): rank 0 has the same one
    }
  }
  return true;
}

}  // namespace hwlimits
