// Preloaded into the ranks, it stands for gigabit Ethernet of an exactly known speed. The program's clock moves
// only by what each message would take there: 25 microseconds, and its bytes at 116 MB/s. The link is full duplex.
#include <mpi.h>

#include <chrono>

namespace {

double elapsed_nanoseconds = 0;

void charge_for(int bytes, int tag = 0) {
  // Empty messages with another tag only acknowledge a window.
  if (bytes > 0 || tag == 0) elapsed_nanoseconds += 25e3 + bytes / 0.116;
}

}  // namespace

std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  // It never quite stands still, so that a wait for it ends.
  elapsed_nanoseconds += 1;
  return time_point(nanoseconds(static_cast<rep>(elapsed_nanoseconds)));
}

extern "C" {

int MPI_Send(const void* buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
  charge_for(count, tag);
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
