// A value of any size travels as a string, which needs no allocation for a number.
#include <mpi.h>

#include <functional>
#include <stdexcept>
#include <string>

#include <numafork/mpi/cluster.hpp>

#include "boundary.hpp"

namespace nf = numafork;
using nf::detail::call_back;
using nf::detail::guarded;
using nf::detail::needed;

struct numafork_cluster : nf::mpi::cluster {
  using cluster::cluster;
};

struct numafork_spawner {
  std::function<void(const void*)> spawn;
};

namespace {

std::string copy_of(const void* value, std::size_t size) {
  return {static_cast<const char*>(value), size};
}

void check_size(const std::string& value, std::size_t size) {
  if (value.size() != size) {
    throw std::invalid_argument{"numafork: the ranks disagree on the size of a value"};
  }
}

void copy_to(void* place, std::size_t size, const std::string& value) {
  check_size(value, size);
  value.copy(static_cast<char*>(place), size);
}

nf::mpi::split_options split_of(const numafork_split_options* given, std::int64_t first,
                                std::int64_t last, void* data) {
  if (given == nullptr) return {};
  nf::mpi::split_options options{.steal = !given->never_steal};
  if (given->costs != nullptr) options.costs = {given->costs, nf::index_range{first, last}.size()};
  if (given->progress != nullptr) {
    options.progress = [=](std::uint64_t done) { call_back(given->progress, done, data); };
  }
  return options;
}

auto mapping(numafork_index_map* task, void* data, std::size_t size) {
  return [task = &needed(task, "task"), data, size](std::int64_t index) {
    std::string value(size, '\0');
    call_back(task, index, static_cast<void*>(value.data()), data);
    return value;
  };
}

auto combining(numafork_combine* combine, void* data) {
  return
      [combine = &needed(combine, "combine"), data](std::string total, const std::string& later) {
        check_size(later, total.size());
        call_back(combine, static_cast<void*>(total.data()), later.data(), data);
        return total;
      };
}

}  // namespace

numafork_status numafork_cluster_create(MPI_Comm ranks, numafork_pool* pool,
                                        numafork_cluster** cluster) {
  return guarded([&] {
    numafork_cluster*& made = needed(cluster, "cluster");
    made = pool != nullptr ? new numafork_cluster(ranks, *pool) : new numafork_cluster(ranks);
  });
}

numafork_status numafork_cluster_create_from_fortran(int ranks, numafork_pool* pool,
                                                     numafork_cluster** cluster) {
  // Converting a handle aborts while MPI is not running, where the cluster gives an error.
  int has_started = 0;
  int has_ended = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  const bool is_running = has_started != 0 && has_ended == 0;
  return numafork_cluster_create(is_running ? MPI_Comm_f2c(ranks) : MPI_COMM_NULL, pool, cluster);
}

void numafork_cluster_destroy(numafork_cluster* cluster) { delete cluster; }

int numafork_cluster_rank(const numafork_cluster* cluster) {
  return cluster != nullptr ? cluster->rank() : -1;
}

int numafork_cluster_size(const numafork_cluster* cluster) {
  return cluster != nullptr ? cluster->size() : 0;
}

numafork_status numafork_cluster_for_each(numafork_cluster* cluster, int64_t first, int64_t last,
                                          numafork_index_task* task, void* data,
                                          const numafork_split_options* options) {
  return guarded([&] {
    const auto body = [data, call = &needed(task, "task")](std::int64_t i) {
      call_back(call, i, data);
    };
    needed(cluster, "cluster").for_each(first, last, body, split_of(options, first, last, data));
  });
}

numafork_status numafork_cluster_map(numafork_cluster* cluster, int64_t first, int64_t last,
                                     numafork_index_map* task, void* data, size_t size,
                                     void* results, const numafork_split_options* options) {
  return guarded([&] {
    auto* next = static_cast<char*>(results);
    const auto values =
        needed(cluster, "cluster")
            .map(first, last, mapping(task, data, size), split_of(options, first, last, data));
    if (next == nullptr) return;
    for (const std::string& value : values) copy_to(std::exchange(next, next + size), size, value);
  });
}

numafork_status numafork_cluster_reduce(numafork_cluster* cluster, int64_t first, int64_t last,
                                        numafork_index_map* task, numafork_combine* combine,
                                        void* data, size_t size, void* result,
                                        const numafork_split_options* options) {
  return guarded([&] {
    std::string identity = copy_of(&needed(static_cast<char*>(result), "result"), size);
    copy_to(result, size,
            needed(cluster, "cluster")
                .reduce(first, last, std::move(identity), mapping(task, data, size),
                        combining(combine, data), split_of(options, first, last, data)));
  });
}

numafork_status numafork_cluster_explore(numafork_cluster* cluster, const void* root,
                                         size_t node_size, numafork_visit* visit,
                                         numafork_combine* combine, void* data, size_t size,
                                         void* result) {
  return guarded([&] {
    const auto on_node = [=, call = &needed(visit, "visit")](const std::string& node,
                                                             std::string& total, auto& spawn) {
      numafork_spawner spawner{
          [&spawn, node_size](const void* child) { spawn(copy_of(child, node_size)); }};
      call_back(call, node.data(), static_cast<void*>(total.data()), &spawner, data);
    };
    std::string first = copy_of(&needed(static_cast<const char*>(root), "root"), node_size);
    std::string identity = copy_of(&needed(static_cast<char*>(result), "result"), size);
    copy_to(result, size,
            needed(cluster, "cluster")
                .explore(std::move(first), std::move(identity), on_node, combining(combine, data)));
  });
}

void numafork_spawn(numafork_spawner* spawner, const void* node) {
  if (guarded([&] { needed(spawner, "spawner").spawn(node); }) != NUMAFORK_OK) {
    numafork_fail(numafork_message());
  }
}

numafork_status numafork_cluster_all_reduce(numafork_cluster* cluster, numafork_exact_sum* sum) {
  return guarded([&] {
    numafork_exact_sum& own = needed(sum, "sum");
    nf::detail::to_c(needed(cluster, "cluster").all_reduce(nf::detail::from_c(own)), own);
  });
}
