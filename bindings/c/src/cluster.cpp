// A value of any size travels as a string, which needs no allocation for a number.
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <numafork/mpi/cluster.hpp>

#include "boundary.hpp"

namespace nf = numafork;
using nf::detail::call_back;
using nf::detail::guarded;
using nf::detail::needed;
using nf::mpi::detail::call_kind;

struct numafork_cluster : nf::mpi::cluster {
  using cluster::cluster;
  using cluster::refuse;
  using cluster::run_in_place;
  using cluster::run_reduction;
};

struct numafork_spawner {
  void (*add)(const numafork_spawner& self, const void* node);
  const void* typed;
  std::size_t node_size;
};

namespace {

/// A node that is cheaper to move than a string.
struct small_node {
  small_node(const char* node, std::size_t size) noexcept { std::memcpy(bytes.data(), node, size); }
  [[nodiscard]] const char* data() const noexcept { return bytes.data(); }

  alignas(std::max_align_t) std::array<char, 48> bytes{};
};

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

auto combining(numafork_combine* combine, void* data) {
  return
      [combine = &needed(combine, "combine"), data](std::string total, const std::string& later) {
        check_size(later, total.size());
        call_back(combine, static_cast<void*>(total.data()), later.data(), data);
        return total;
      };
}

template <class Node>
std::string explore(numafork_cluster& cluster, const char* root, std::size_t node_size,
                    numafork_visit* visit, numafork_combine* combine, void* data,
                    std::string_view identity) {
  const auto on_node = [=]<class Spawn>(const Node& node, std::string& total, const Spawn& spawn) {
    const auto add = [](const numafork_spawner& self, const void* child) {
      (*static_cast<const Spawn*>(self.typed))(
          Node{&needed(static_cast<const char*>(child), "node"), self.node_size});
    };
    numafork_spawner spawner{add, &spawn, node_size};
    call_back(visit, node.data(), static_cast<void*>(total.data()), &spawner, data);
  };
  auto [first, start] = [&] {
    try {
      return std::pair{Node{root, node_size}, std::string{identity}};
    } catch (const std::bad_alloc&) {
      cluster.refuse(call_kind::explore, nf::mpi::detail::call_fault::no_memory);
      throw;
    }
  }();
  return cluster.explore(std::move(first), std::move(start), on_node, combining(combine, data));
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
    const nf::index_range space{first, last};
    std::vector<std::byte> all;  // `results` must be left alone if the call fails.
    const auto room = [&] {
      if (size != 0 && space.size() > all.max_size() / size) throw std::bad_alloc{};
      all.resize(space.size() * size);
      return std::span{all};
    };
    const auto write = [&all, space, size, data, call = &needed(task, "task")](std::uint64_t i) {
      call_back(call, space[i], static_cast<void*>(all.data() + (i * size)), data);
    };
    needed(cluster, "cluster")
        .run_in_place(call_kind::map, space, write, size, room,
                      split_of(options, first, last, data));
    if (results != nullptr) std::ranges::copy(all, static_cast<std::byte*>(results));
  });
}

numafork_status numafork_cluster_reduce(numafork_cluster* cluster, int64_t first, int64_t last,
                                        numafork_index_map* task, numafork_combine* combine,
                                        void* data, size_t size, void* result,
                                        const numafork_split_options* options) {
  return guarded([&] {
    const nf::index_range space{first, last};
    const auto leaf = [=, call = &needed(task, "task")](std::uint64_t from, std::uint64_t to) {
      std::string total(size, '\0');
      call_back(call, space[from], static_cast<void*>(total.data()), data);
      for (std::string next(to - from > 1 ? size : 0, '\0'); ++from < to;) {
        std::ranges::fill(next, '\0');
        call_back(call, space[from], static_cast<void*>(next.data()), data);
        call_back(combine, static_cast<void*>(total.data()), next.c_str(), data);
      }
      return total;
    };
    const std::string_view identity{&needed(static_cast<char*>(result), "result"), size};
    copy_to(result, size,
            needed(cluster, "cluster")
                .run_reduction<std::string>(space, identity, leaf, combining(combine, data), size,
                                            split_of(options, first, last, data)));
  });
}

numafork_status numafork_cluster_explore(numafork_cluster* cluster, const void* root,
                                         size_t node_size, numafork_visit* visit,
                                         numafork_combine* combine, void* data, size_t size,
                                         void* result) {
  return guarded([&] {
    const auto run = node_size <= sizeof(small_node) ? explore<small_node> : explore<std::string>;
    copy_to(result, size,
            run(needed(cluster, "cluster"), &needed(static_cast<const char*>(root), "root"),
                node_size, &needed(visit, "visit"), combine, data,
                {&needed(static_cast<char*>(result), "result"), size}));
  });
}

void numafork_spawn(numafork_spawner* spawner, const void* node) {
  if (guarded([&] { needed(spawner, "spawner").add(*spawner, node); }) != NUMAFORK_OK) {
    numafork_fail(numafork_message());
  }
}

numafork_status numafork_cluster_all_reduce(numafork_cluster* cluster, numafork_exact_sum* sum) {
  return guarded([&] {
    numafork_exact_sum& own = needed(sum, "sum");
    nf::detail::to_c(needed(cluster, "cluster").all_reduce(nf::detail::from_c(own)), own);
  });
}
