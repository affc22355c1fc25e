// Heat spreads over a plate, by Jacobi's method. docs/profile.md profiles it.
// Build it with: cc -O2 -g -fopenmp heat.c -o heat
#include <stdio.h>
#include <stdlib.h>

enum { edge = 5000, steps = 200 };

__attribute__((noinline)) static void relax(double* to, const double* from, long row) {
  for (long at = row * edge + 1; at < (row + 1) * edge - 1; ++at)
    to[at] = 0.25 * (from[at - 1] + from[at + 1] + from[at - edge] + from[at + edge]);
}

int main(void) {
  double* plates = malloc(2 * sizeof(double) * edge * edge);
  if (plates == NULL) return 1;
  double* plate[2] = {plates, plates + edge * edge};
  for (long at = 0; at < edge * edge; ++at) plate[0][at] = plate[1][at] = at < edge ? 100 : 20;
  for (int step = 0; step < steps; ++step) {
#pragma omp parallel for
    for (long row = 1; row < edge - 1; ++row) relax(plate[1 - step % 2], plate[step % 2], row);
  }
  printf("%.2f\n", plate[steps % 2][5 * edge + edge / 2]);
  free(plates);
}
