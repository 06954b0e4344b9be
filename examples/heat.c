/* Usage: mpirun heat-c
 * Cools rods of many lengths, spread over the ranks. Each rod's steps are loops on one rank. */
#include <math.h>
#include <mpi.h>
#include <numafork.h>
#include <stdio.h>

enum { rods = 12, steps = 200 };

typedef struct rod {
  int64_t points;
  double* now; /* With a cold point beyond each end. */
  double* next;
} rod;

static double angle_of(int64_t points) { return acos(-1) / (double)(points + 1); }

static void heat_up(int64_t first, int64_t last, void* data) {
  const rod* own = data;
  for (int64_t i = first; i < last; ++i)
    own->now[i] = own->next[i] = sin((double)i * angle_of(own->points));
}

static void diffuse(int64_t first, int64_t last, void* data) {
  const rod* own = data;
  for (int64_t i = first; i < last; ++i)
    own->next[i] = (own->now[i - 1] + (2 * own->now[i]) + own->now[i + 1]) / 4;
}

static void temperatures(int64_t first, int64_t last, double* terms, void* data) {
  const rod* own = data;
  for (int64_t i = first; i < last; ++i) terms[i - first] = own->now[i];
}

static int64_t points_of(int64_t number) { return (100 * number * number) + 11; }

static void cool(int64_t number, void* peak, void* unused) {
  (void)unused;
  const int64_t n = points_of(number);
  void* first = NULL;
  void* second = NULL;
  bool is_well = numafork_allocate((size_t)n + 2, sizeof(double), NULL, &first) == NUMAFORK_OK &&
                 numafork_allocate((size_t)n + 2, sizeof(double), NULL, &second) == NUMAFORK_OK;
  rod own = {n, first, second};
  is_well = is_well && numafork_parallel_for(0, n + 2, heat_up, &own) == NUMAFORK_OK;
  for (int step = 0; is_well && step < steps; ++step) {
    is_well = numafork_parallel_for(1, n + 1, diffuse, &own) == NUMAFORK_OK;
    own = (rod){n, own.next, own.now};
  }
  if (!is_well || numafork_parallel_max(1, n + 1, temperatures, &own, peak, NULL) != NUMAFORK_OK) {
    numafork_fail(numafork_message());
  }
  numafork_free(first);
  numafork_free(second);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  numafork_cluster* world = NULL;
  double peaks[rods];
  if (numafork_cluster_create(MPI_COMM_WORLD, NULL, &world) != NUMAFORK_OK ||
      numafork_cluster_map(world, 0, rods, cool, NULL, sizeof(double), peaks, NULL) !=
          NUMAFORK_OK) {
    puts(numafork_message());
    return MPI_Abort(MPI_COMM_WORLD, 1);
  }

  int wrong = 0;
  for (int number = 0; number < rods; ++number) {
    const double known = pow(cos(angle_of(points_of(number)) / 2), 2 * steps);
    wrong += !(fabs(peaks[number] - known) < 1e-12);
  }
  if (numafork_cluster_rank(world) == 0)
    printf("%d of %d rods cooled as they should\n", rods - wrong, rods);
  numafork_cluster_destroy(world);
  MPI_Finalize();
  return wrong;
}
