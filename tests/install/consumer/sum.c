#include <numafork.h>

static void indices(int64_t first, int64_t last, double* terms, void* data) {
  (void)data;
  for (int64_t i = first; i < last; ++i) terms[i - first] = (double)i;
}

int main(void) {
  double sum = 0;
  return numafork_parallel_sum(0, 1000, indices, NULL, &sum) == NUMAFORK_OK && sum == 499500 ? 0
                                                                                             : 1;
}
