// Preloaded into the ranks, it stands for a link of an exactly known speed. The program's clock moves only by what
// each message would take there. The link is gigabit Ethernet, full duplex: 25 microseconds, and 116 MB/s.
// With PACED_MPI_CACHE set, it is shared memory instead: 10 GB/s, or 30 GB/s for the bytes that a cache holds.
#include <mpi.h>

#include <chrono>
#include <cstdlib>

namespace {

double elapsed_nanoseconds = 0;

/// Like a real L3, the cache keeps a buffer only after several uses. Another buffer, or too large a one, empties
/// it.
double cached_bytes(const void* sent, double bytes) {
  constexpr double cache = 4 << 20;
  static const void* last_sent = nullptr;
  static int uses = 0;
  if (sent != nullptr) {
    uses = sent == last_sent && bytes <= cache ? uses + 1 : 0;
    last_sent = sent;
  }
  return uses > 3 ? bytes : 0;
}

void charge_for(int bytes, int tag = 0, const void* sent = nullptr) {
  // Empty messages with another tag only acknowledge a window.
  if (bytes == 0 && tag != 0) return;
  static const bool shares_memory = std::getenv("PACED_MPI_CACHE") != nullptr;
  if (shares_memory) {
    const double cached = cached_bytes(sent, bytes);
    elapsed_nanoseconds += 500 + cached / 30 + (bytes - cached) / 10;
  } else {
    elapsed_nanoseconds += 25e3 + bytes / 0.116;
  }
}

}  // namespace

std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  // It never quite stands still, so that a wait for it ends.
  elapsed_nanoseconds += 1;
  return time_point(nanoseconds(static_cast<rep>(elapsed_nanoseconds)));
}

extern "C" {

int MPI_Send(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
  charge_for(count, tag, buf);
  return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Recv(void* buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Status* status) {
  charge_for(count, tag);
  return PMPI_Recv(buf, count, datatype, source, tag, comm, status);
}

int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request* request) {
  charge_for(count, tag);
  return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Test(MPI_Request* request, int* flag, MPI_Status* status) {
  charge_for(1);
  return PMPI_Test(request, flag, status);
}
}
