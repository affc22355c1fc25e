// Preloaded into the ranks, it stands for a fabric that damages data: large payloads and all sums arrive changed.
#include <mpi.h>

#include <vector>

namespace {

std::vector<char*> pending;

char* middle_of(void* buffer, int count) {
  return count > 1000 ? static_cast<char*>(buffer) + count / 2 + 1 : nullptr;
}

void spoil(char* byte) {
  if (byte != nullptr) ++*byte;
}

}  // namespace

extern "C" {

int MPI_Recv(void* buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Status* status) {
  const int outcome = PMPI_Recv(buf, count, datatype, source, tag, comm, status);
  spoil(middle_of(buf, count));
  return outcome;
}

int MPI_Irecv(void* buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request* request) {
  pending.push_back(middle_of(buf, count));
  return PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
}

int MPI_Waitall(int count, MPI_Request* array_of_requests, MPI_Status* array_of_statuses) {
  const int outcome = PMPI_Waitall(count, array_of_requests, array_of_statuses);
  for (char* byte : pending) spoil(byte);
  pending.clear();
  return outcome;
}

int MPI_Allreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
  const int outcome = PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
  if (op == MPI_SUM && datatype == MPI_DOUBLE) static_cast<double*>(recvbuf)[count - 1] += 1;
  return outcome;
}
}
