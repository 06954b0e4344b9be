#include "divide.hpp"

#include <algorithm>
#include <queue>

namespace numafork::detail {
namespace {

/// The runs of CPUs that lie in different domains, at the widest level where any do.
std::vector<cpu_span> subdomains(cpu_span cpus) {
  const auto& first = cpus.front()->domains;
  const auto level = static_cast<std::size_t>(
      std::ranges::mismatch(first, cpus.back()->domains).in1 - first.begin());
  std::vector<cpu_span> parts;
  for (auto begin = cpus.begin(), end = begin; begin != cpus.end(); begin = end) {
    end = std::find_if(begin, cpus.end(), [&](const machine::cpu* cpu) {
      return cpu->domains[level] != (*begin)->domains[level];
    });
    parts.emplace_back(begin, end);
  }
  return parts;
}

/// With at least as many shares as parts: gives each part one, then each further share to the part
/// where it would be largest.
std::vector<int> apportion(const std::vector<cpu_span>& parts, int count, bool by_core) {
  struct claim {
    int units;
    int shares;
    std::size_t part;
  };
  const auto is_weaker = [](const claim& a, const claim& b) {
    const int lead = (a.units * (b.shares + 1)) - (b.units * (a.shares + 1));
    return lead != 0 ? lead < 0 : a.part > b.part;
  };
  std::priority_queue<claim, std::vector<claim>, decltype(is_weaker)> claims{is_weaker};
  std::vector<int> shares(parts.size());
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const int cores = count_cores(parts[part]);
    // Second threads are used only once every core has its first.
    shares[part] = by_core ? 1 : cores;
    count -= shares[part];
    claims.push({by_core ? cores : static_cast<int>(parts[part].size()), shares[part], part});
  }
  for (; count > 0; --count) {
    claim strongest = claims.top();
    claims.pop();
    shares[strongest.part] = ++strongest.shares;
    claims.push(strongest);
  }
  return shares;
}

/// With fewer shares than parts: joins neighbouring parts into shares of about equal size.
void gather(const std::vector<cpu_span>& parts, int count, int cores,
            std::vector<cpu_span>& shares) {
  for (auto next = parts.begin(); count > 0; --count) {
    const auto begin = next->begin();
    int taken = count_cores(*next++);
    // A part joins if half of it fits in a fair share, and later shares still get one each.
    while (parts.end() - next >= count && ((2 * taken) + count_cores(*next)) * count <= 2 * cores) {
      taken += count_cores(*next++);
    }
    shares.emplace_back(begin, (count == 1 ? parts.back() : next[-1]).end());
    cores -= taken;
  }
}

void divide_into(cpu_span cpus, int count, std::vector<cpu_span>& shares) {
  if (count == 1 || cpus.size() == 1) {
    shares.insert(shares.end(), static_cast<std::size_t>(count), cpus);
    return;
  }
  const auto parts = subdomains(cpus);
  const int cores = count_cores(cpus);
  const bool within_core = cores == 1;
  if (count < std::ssize(parts)) {
    gather(parts, count, within_core ? static_cast<int>(parts.size()) : cores, shares);
    return;
  }
  const auto counts = apportion(parts, count, count <= cores);
  for (std::size_t part = 0; part < parts.size(); ++part) {
    divide_into(parts[part], counts[part], shares);
  }
}

}  // namespace

std::vector<const machine::cpu*> select(const machine& host, const cpu_set& mask) {
  std::vector<const machine::cpu*> cpus;
  for (const machine::cpu& cpu : host.cpus) {
    if (std::ranges::binary_search(mask, cpu.number)) cpus.push_back(&cpu);
  }
  return cpus;
}

cpu_set numbers_of(cpu_span cpus) {
  cpu_set numbers(cpus.size());
  std::ranges::transform(cpus, numbers.begin(), &machine::cpu::number);
  std::ranges::sort(numbers);
  return numbers;
}

int count_cores(cpu_span cpus) {
  int cores = 0;
  for (std::size_t i = 0; i < cpus.size(); ++i) {
    if (i == 0 || cpus[i]->core != cpus[i - 1]->core) ++cores;
  }
  return cores;
}

std::vector<cpu_span> divide(cpu_span cpus, int count) {
  std::vector<cpu_span> shares;
  divide_into(cpus, count, shares);
  return shares;
}

}  // namespace numafork::detail
