// A ring of MPI ranks, of which the first has four times the work of each other one.
#include <mpi.h>

int main(int count, char** words) {
  MPI_Init(&count, &words);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  double value = rank;
  for (int round = 0; round < 100; ++round) {
    for (int step = 0; step < (rank == 0 ? 4'000'000 : 1'000'000); ++step) value = value * 0.999 + 1;
    MPI_Sendrecv_replace(&value, 1, MPI_DOUBLE, (rank + 1) % ranks, 0, (rank + ranks - 1) % ranks, 0,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Finalize();
}
