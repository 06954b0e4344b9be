// Prints the address and size of the common pool, after some work there.
#include <cstdio>

#include <numafork/numafork.hpp>

namespace nf = numafork;

namespace {

long work() {
  const auto sum = [] { return nf::parallel_sum(0, 100'000, [](long i) { return i; }); };
#ifdef WITH_FUTURES
  return nf::common_pool().submit(sum).get();
#else
  return std::get<1>(nf::join(sum, sum));
#endif
}

const long while_loading = work();

}  // namespace

extern "C" [[gnu::visibility("default")]] void plug_in_main() {
  const bool is_right = work() == 4'999'950'000 && while_loading == 4'999'950'000;
  std::printf("%p %d %s\n", static_cast<void*>(&nf::common_pool()), nf::common_pool().size(),
              is_right ? "right" : "wrong");
}
