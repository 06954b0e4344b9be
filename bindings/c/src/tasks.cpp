// Pools, joins, groups and regions.
#include <memory>
#include <stdexcept>

#include <numafork/core/this_worker.hpp>
#include <numafork/fork/join.hpp>
#include <numafork/fork/task_group.hpp>
#include <numafork/observe/region.hpp>
#include <numafork/pool/neighbours.hpp>

#include "boundary.hpp"

namespace nf = numafork;
using nf::detail::call_back;
using nf::detail::guarded;
using nf::detail::needed;

struct numafork_group : nf::task_group {};

namespace {

std::optional<bool> switch_of(numafork_switch given) {
  if (given != NUMAFORK_DEFAULT && given != NUMAFORK_ON && given != NUMAFORK_OFF) {
    throw std::invalid_argument{"numafork: pin and smt must be 0, NUMAFORK_ON or NUMAFORK_OFF"};
  }
  return given != NUMAFORK_DEFAULT ? std::optional{given == NUMAFORK_ON} : std::nullopt;
}

nf::pool_options options_of(const numafork_pool_options* given) {
  if (given == nullptr) return {};
  nf::pool_options options{
      .pin = switch_of(given->pin), .smt = switch_of(given->smt), .free_cores = given->free_cores};
  if (given->workers != 0) options.workers = given->workers;
  if (given->name != nullptr) options.name = given->name;
  if (given->spin_ns != 0) options.spin = std::chrono::nanoseconds{given->spin_ns};
  if (given->stack_size != 0) options.stack_size = given->stack_size;
  if (given->topology != nullptr) options.topology = given->topology;
  return options;
}

nf::pool& or_common(numafork_pool* pool) { return pool != nullptr ? *pool : nf::common_pool(); }

auto bound(numafork_task* task, void* data) {
  return [task = &needed(task, "task"), data] { call_back(task, data); };
}

}  // namespace

numafork_status numafork_pool_create(const numafork_pool_options* options, numafork_pool** pool) {
  return guarded([&] {
    numafork_pool*& made = needed(pool, "pool");
    made = new numafork_pool(options_of(options));
  });
}

void numafork_pool_destroy(numafork_pool* pool) { delete pool; }

numafork_status numafork_configure_common_pool(const numafork_pool_options* options) {
  return guarded([&] { nf::configure_common_pool(options_of(options)); });
}

numafork_status numafork_pool_invoke(numafork_pool* pool, numafork_task* task, void* data) {
  return guarded([&] { or_common(pool).invoke(bound(task, data)); });
}

numafork_status numafork_pool_size(numafork_pool* pool, int* size) {
  return guarded([&] { needed(size, "size") = or_common(pool).size(); });
}

int numafork_worker_index() { return nf::this_worker::index(); }

void numafork_sleep_now() { nf::sleep_now(); }

numafork_status numafork_unpinned(numafork_task* task, void* data) {
  return guarded([&] {
    const nf::unpinned scope;
    bound(task, data)();
  });
}

numafork_status numafork_join(numafork_task* first, void* first_data, numafork_task* second,
                              void* second_data) {
  return guarded([&] { nf::join(bound(first, first_data), bound(second, second_data)); });
}

numafork_status numafork_group_create(numafork_group** group) {
  return guarded([&] {
    numafork_group*& made = needed(group, "group");
    made = new numafork_group;
  });
}

numafork_status numafork_group_fork(numafork_group* group, numafork_task* task, void* data) {
  return guarded([&] { needed(group, "group").fork(bound(task, data)); });
}

numafork_status numafork_group_join(numafork_group* group) {
  return guarded([&] {
    if (!needed(group, "group").join()) throw nf::cancelled_error{};
  });
}

void numafork_group_cancel(numafork_group* group) {
  if (group != nullptr) group->cancel();
}

bool numafork_group_is_cancelled(const numafork_group* group) {
  return group != nullptr && group->is_cancelled();
}

numafork_status numafork_group_destroy(numafork_group* group) {
  return guarded([&] { delete group; });
}

numafork_status numafork_region_begin(numafork_region* region, const char* name) {
  const nf::detail::foreign_call call;
  static_assert(sizeof(nf::region) <= sizeof *region);
  return guarded([&] {
    needed(region, "region") = {};  // So that one which failed to begin can be ended.
    new (region) nf::region{&needed(name, "name"), call.with(numafork_region_begin)};
  });
}

void numafork_region_end(numafork_region* region) {
  if (region == nullptr) return;
  std::destroy_at(reinterpret_cast<nf::region*>(region));
  *region = {};
}
