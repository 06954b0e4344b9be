/* numafork for C. Each call does what the C++ one of that name does, and any thread may make it.
 * Ranges are half open. An argument that receives a result is left alone if the call fails. */
#ifndef NUMAFORK_H
#define NUMAFORK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Errors. */

typedef enum numafork_status {
  NUMAFORK_OK,
  NUMAFORK_INVALID_ARGUMENT, /* Or a bad environment variable. */
  NUMAFORK_NO_MEMORY,
  NUMAFORK_SYSTEM_ERROR, /* A thread could not be created, say. */
  NUMAFORK_MISUSE,       /* The call cannot be made at this time, or on this thread. */
  NUMAFORK_TASK_FAILED,  /* A task called numafork_fail, or threw. */
  NUMAFORK_CANCELLED
} numafork_status;

/* Why this thread's last failed call failed. It is valid until the next one fails. */
const char* numafork_message(void);

/* For a task or body, which should then return. Work that has not started is skipped, and the call
 * that ran it gives NUMAFORK_TASK_FAILED with this message. Elsewhere it does nothing. */
void numafork_fail(const char* message);

/* Pools. */

typedef void numafork_task(void* data);
typedef struct numafork_pool numafork_pool;
typedef enum numafork_switch { NUMAFORK_DEFAULT, NUMAFORK_ON, NUMAFORK_OFF } numafork_switch;

/* A field that is zero has its default, which may come from the environment. */
typedef struct numafork_pool_options {
  int workers;
  const char* name;
  numafork_switch pin;
  numafork_switch smt;
  int free_cores;
  int64_t spin_ns;
  size_t stack_size;
  const char* topology;
} numafork_pool_options;

/* `options` may be null. */
numafork_status numafork_pool_create(const numafork_pool_options* options, numafork_pool** pool);
void numafork_pool_destroy(numafork_pool* pool);
numafork_status numafork_configure_common_pool(const numafork_pool_options* options);

/* For these two, a null pool is the common one. */
numafork_status numafork_pool_invoke(numafork_pool* pool, numafork_task* task, void* data);
numafork_status numafork_pool_size(numafork_pool* pool, int* size);

/* From 0, or -1 outside a pool. */
int numafork_worker_index(void);

void numafork_sleep_now(void);

/* Calls `task` with this thread's pinning lifted. */
numafork_status numafork_unpinned(numafork_task* task, void* data);

/* Fork and join. */

numafork_status numafork_join(numafork_task* first, void* first_data, numafork_task* second,
                              void* second_data);

typedef struct numafork_group numafork_group;

numafork_status numafork_group_create(numafork_group** group);
/* `data` must last until the group is joined. */
numafork_status numafork_group_fork(numafork_group* group, numafork_task* task, void* data);
/* Gives NUMAFORK_CANCELLED if it was. The group can then be used again. */
numafork_status numafork_group_join(numafork_group* group);
void numafork_group_cancel(numafork_group* group);
bool numafork_group_is_cancelled(const numafork_group* group);
/* Joins any tasks first, and gives their status. The group is freed either way, so none of its own
 * tasks may call this. */
numafork_status numafork_group_destroy(numafork_group* group);

/* Loops. The body is called for parts that cover the range or box once. */

/* Its last index runs fastest. */
typedef struct numafork_box {
  int dimensions; /* 1, 2 or 3. */
  int64_t first[3];
  int64_t last[3];
} numafork_box;

typedef void numafork_body(int64_t first, int64_t last, void* data);
typedef void numafork_box_body(const numafork_box* part, void* data);

numafork_status numafork_parallel_for(int64_t first, int64_t last, numafork_body* body, void* data);
numafork_status numafork_parallel_for_box(const numafork_box* box, numafork_box_body* body,
                                          void* data);

/* Reductions. The body writes the term of each point of its part, in order, from terms[0]. The
 * parts, and so the bits of the result, depend only on the bounds. */

typedef void numafork_terms(int64_t first, int64_t last, double* terms, void* data);
typedef void numafork_box_terms(const numafork_box* part, double* terms, void* data);

numafork_status numafork_parallel_sum(int64_t first, int64_t last, numafork_terms* body, void* data,
                                      double* sum);
numafork_status numafork_parallel_sum_box(const numafork_box* box, numafork_box_terms* body,
                                          void* data, double* sum);

/* Up to 32 sums at once. The body writes `count` terms for each point, side by side. */
numafork_status numafork_parallel_sums(int64_t first, int64_t last, numafork_terms* body,
                                       void* data, int count, double* sums);
numafork_status numafork_parallel_sums_box(const numafork_box* box, numafork_box_terms* body,
                                           void* data, int count, double* sums);

/* The least or greatest term, and the first point that has it. `where` takes one index for each
 * dimension, and may be null. NaN is passed over, unless all are. With no points, the value is
 * infinite, and each index is one before the first. */
numafork_status numafork_parallel_min(int64_t first, int64_t last, numafork_terms* body, void* data,
                                      double* value, int64_t* where);
numafork_status numafork_parallel_max(int64_t first, int64_t last, numafork_terms* body, void* data,
                                      double* value, int64_t* where);
numafork_status numafork_parallel_min_box(const numafork_box* box, numafork_box_terms* body,
                                          void* data, double* value, int64_t* where);
numafork_status numafork_parallel_max_box(const numafork_box* box, numafork_box_terms* body,
                                          void* data, double* value, int64_t* where);

/* A sum with no rounding. All zeros is the empty sum, and it may be copied. */
typedef struct numafork_exact_sum {
  uint64_t opaque[262];
} numafork_exact_sum;

void numafork_exact_sum_add(numafork_exact_sum* sum, const double* terms, size_t count);
void numafork_exact_sum_merge(numafork_exact_sum* sum, const numafork_exact_sum* other);
double numafork_exact_sum_value(const numafork_exact_sum* sum);

/* These replace what `sum` holds. */
numafork_status numafork_parallel_exact_sum(int64_t first, int64_t last, numafork_terms* body,
                                            void* data, numafork_exact_sum* sum);
numafork_status numafork_parallel_exact_sum_box(const numafork_box* box, numafork_box_terms* body,
                                                void* data, numafork_exact_sum* sum);

/* Memory. */

typedef enum numafork_placement_kind {
  NUMAFORK_LIKE_LOOPS,
  NUMAFORK_HIGH_BANDWIDTH,
  NUMAFORK_INTERLEAVED,
  NUMAFORK_ON_NODE
} numafork_placement_kind;

/* All zeros, or a null pointer to one, is for loops over all the elements. */
typedef struct numafork_placement {
  numafork_placement_kind kind;
  int node;
  numafork_box looped; /* If these two have dimensions, the elements are the points of `stored`, */
  numafork_box stored; /* and loops run over `looped`. */
} numafork_placement;

/* `count` elements of `size` bytes, uninitialised and aligned to 64 bytes. */
numafork_status numafork_allocate(size_t count, size_t size, const numafork_placement* where,
                                  void** memory);
void numafork_free(void* memory);

/* Moves the pages of memory that you have. `moved` is false if the kernel refuses; it may be null.
 */
numafork_status numafork_place(const void* memory, size_t count, size_t size,
                               const numafork_placement* where, bool* moved);

/* The trace and the profile. A thread ends its regions in the reverse order. */

typedef struct numafork_region {
  uint64_t opaque[16];
} numafork_region;

numafork_status numafork_region_begin(numafork_region* region, const char* name);
void numafork_region_end(numafork_region* region);

/* For a wrapper: this thread's next loop or region counts as called from this return address. */
void numafork_set_call_site(const void* return_address);

/* Across ranks, in the library numafork-mpi. All but rank, size and destroy are collective, and
 * every rank gets the result or the failure. But a null function or cluster fails on its own rank
 * alone, and leaves the others waiting. */

typedef struct numafork_cluster numafork_cluster;

/* A null pool is the common one. */
#ifdef MPI_VERSION /* Include mpi.h first. */
numafork_status numafork_cluster_create(MPI_Comm ranks, numafork_pool* pool,
                                        numafork_cluster** cluster);
#endif
numafork_status numafork_cluster_create_from_fortran(int ranks, numafork_pool* pool,
                                                     numafork_cluster** cluster);
void numafork_cluster_destroy(numafork_cluster* cluster);
int numafork_cluster_rank(const numafork_cluster* cluster);
int numafork_cluster_size(const numafork_cluster* cluster);

/* All zeros, or a null pointer to one, gives the defaults. */
typedef struct numafork_split_options {
  bool never_steal;
  const double* costs;                         /* One for each task. */
  void (*progress)(uint64_t done, void* data); /* It gets the tasks' data. */
} numafork_split_options;

typedef void numafork_index_task(int64_t index, void* data);
typedef void numafork_index_map(int64_t index, void* result, void* data);
typedef void numafork_combine(void* total, const void* later, void* data);

numafork_status numafork_cluster_for_each(numafork_cluster* cluster, int64_t first, int64_t last,
                                          numafork_index_task* task, void* data,
                                          const numafork_split_options* options);

/* Each task writes `size` bytes, which start as zeros and hold no address. `results` takes them in
 * index order, and may be null on a rank that does not want them. */
numafork_status numafork_cluster_map(numafork_cluster* cluster, int64_t first, int64_t last,
                                     numafork_index_map* task, void* data, size_t size,
                                     void* results, const numafork_split_options* options);

/* The same, but combined reproducibly. An empty range leaves `result` as it is. */
numafork_status numafork_cluster_reduce(numafork_cluster* cluster, int64_t first, int64_t last,
                                        numafork_index_map* task, numafork_combine* combine,
                                        void* data, size_t size, void* result,
                                        const numafork_split_options* options);

typedef struct numafork_spawner numafork_spawner;
typedef void numafork_visit(const void* node, void* result, numafork_spawner* spawner, void* data);

/* Visits the root, and each node that a visit spawns. `result` starts as the identity. */
numafork_status numafork_cluster_explore(numafork_cluster* cluster, const void* root,
                                         size_t node_size, numafork_visit* visit,
                                         numafork_combine* combine, void* data, size_t size,
                                         void* result);
/* Copies the node. If that fails, so does the visit. */
void numafork_spawn(numafork_spawner* spawner, const void* node);

/* Replaces each rank's sum with the sum of them all. */
numafork_status numafork_cluster_all_reduce(numafork_cluster* cluster, numafork_exact_sum* sum);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
