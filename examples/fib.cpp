#include <iostream>

#include <numafork/numafork.hpp>

namespace nf = numafork;

long fib(int n) {
  if (n < 2) return n;
  auto [a, b] = nf::join([=] { return fib(n - 1); }, [=] { return fib(n - 2); });
  return a + b;
}

int main() { std::cout << fib(40) << '\n'; }
