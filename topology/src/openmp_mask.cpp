// If numafork arrives by dlopen, OpenMP may have bound the thread already. The runtime's places and
// threads then show what the process had.
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <set>

#include <numafork/topology/settings.hpp>

#include "kernel_mask.hpp"

namespace numafork::detail {
namespace {

using library = std::unique_ptr<void, decltype([](void* handle) { dlclose(handle); })>;

library if_loaded(const char* name) { return library{dlopen(name, RTLD_LAZY | RTLD_NOLOAD)}; }

template <class Function>
Function* function_in(const library& runtime, const char* name) {
  return reinterpret_cast<Function*>(dlsym(runtime.get(), name));
}

void add_places(const library& gomp, std::set<int>& cpus) {
  const int places = function_in<int()>(gomp, "omp_get_num_places")();
  for (int place = 0; place < places; ++place) {
    cpu_set some(
        static_cast<std::size_t>(function_in<int(int)>(gomp, "omp_get_place_num_procs")(place)));
    function_in<void(int, int*)>(gomp, "omp_get_place_proc_ids")(place, some.data());
    cpus.insert(some.begin(), some.end());
  }
}

void add_threads(std::set<int>& cpus) {
  std::error_code ignored;
  for (const auto& thread : std::filesystem::directory_iterator{"/proc/self/task", ignored}) {
    const cpu_set some = mask_of(std::atoi(thread.path().filename().c_str()));
    cpus.insert(some.begin(), some.end());
  }
}

}  // namespace

cpu_set mask_before_openmp() {
  const auto is_set = [](const char* name) { return setting::from_environment(name).has_value(); };
  constexpr std::array names{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"};
  if (std::ranges::none_of(names, is_set)) return {};
  const library gomp = if_loaded("libgomp.so.1");
  if (!gomp && dlsym(RTLD_DEFAULT, "omp_get_num_places") == nullptr) return {};

  const cpu_set at_startup = startup_mask();
  std::set<int> cpus{at_startup.begin(), at_startup.end()};
  // LLVM's runtime, which may go by GCC's name, would bind this thread if it were asked.
  if (!gomp || function_in<void()>(gomp, "__kmpc_fork_call") != nullptr) {
    add_threads(cpus);
  } else if (!is_set("GOMP_CPU_AFFINITY")) {  // That list is not cut to the mask.
    add_places(gomp, cpus);
  }
  return {cpus.begin(), cpus.end()};
}

}  // namespace numafork::detail
