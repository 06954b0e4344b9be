#pragma once

#include <utility>

#include <numafork/fork/join.hpp>

#include "adders.hpp"

struct join_adder : halving_adder<join_adder> {
  [[gnu::always_inline]] static auto both(auto f, auto g) {
    return numafork::join(std::move(f), std::move(g));
  }
};
