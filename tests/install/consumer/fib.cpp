#include <numafork/fork/join.hpp>

namespace {

long fib(int n) {
  if (n < 2) return n;
  const auto [a, b] = numafork::join([=] { return fib(n - 1); }, [=] { return fib(n - 2); });
  return a + b;
}

}  // namespace

int main() { return fib(25) == 75025 ? 0 : 1; }
