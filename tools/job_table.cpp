#include "job_table.hpp"

#include <array>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include <numafork/mpi/cluster.hpp>
#include <numafork/mpi/environment.hpp>
#include <numafork/topology/table.hpp>

#include "drawing.hpp"

namespace nf = numafork;

namespace {

/// Its host, the CPUs of each of that host's cores, its workers' CPUs and NUMA nodes, and its
/// notes.
using report = std::tuple<std::string, std::vector<nf::cpu_set>,
                          std::vector<std::pair<nf::cpu_set, int>>, std::vector<std::string>>;

report own_report(const nf::pool_options& options) {
  std::array<char, MPI_MAX_PROCESSOR_NAME + 1> name{};
  int length = 0;
  MPI_Get_processor_name(name.data(), &length);
  report own;
  auto& [host, cores, workers, notes] = own;
  host = name.data();
  for (int core = -1; const nf::machine::cpu& cpu : nf::this_machine().cpus) {
    if (std::exchange(core, cpu.core) != cpu.core) cores.emplace_back();
    cores.back().push_back(cpu.number);
  }
  const nf::plan placement = nf::plan_for(options);
  for (const auto& worker : placement.workers) workers.emplace_back(worker.cpus, worker.numa_node);
  for (const auto& note : placement.notes) notes.push_back(note.text);
  return own;
}

std::string listed(const std::set<int>& numbers) {
  return nf::to_list(std::vector(numbers.begin(), numbers.end()));
}

/// `users` has the ranks whose workers may run on each CPU.
std::string findings(const std::string& host, const std::vector<nf::cpu_set>& cores,
                     std::map<int, std::set<int>>& users) {
  std::map<std::set<int>, std::set<int>> cpus_by_users;
  for (const nf::cpu_set& core : cores) {
    std::set<int> ranks;
    for (const int cpu : core) ranks.merge(users[cpu]);
    if (ranks.size() != 1) cpus_by_users[ranks].insert(core.begin(), core.end());
  }
  std::string text;
  for (const auto& [ranks, cpus] : cpus_by_users) {
    text.append(host).append(": the cores of CPUs ").append(listed(cpus));
    text.append(ranks.empty() ? " are unused" : " are shared by ranks " + listed(ranks))
        .append("\n");
  }
  return text;
}

std::string tabulate(const std::vector<report>& reports) {
  std::vector<nf::detail::table_row> rows{{"rank", "host", "workers", "cpus", "nodes"}};
  std::map<std::string, std::map<int, std::set<int>>> users;
  std::map<std::string, std::vector<nf::cpu_set>> cores_of;
  std::map<std::string, std::set<int>> noted_by;
  for (int rank = 0; const auto& [host, cores, workers, notes] : reports) {
    std::set<int> cpus;
    std::set<int> nodes;
    for (const auto& [own, node] : workers) {
      cpus.insert(own.begin(), own.end());
      nodes.insert(node);
    }
    rows.push_back(
        {std::to_string(rank), host, std::to_string(workers.size()), listed(cpus), listed(nodes)});
    for (const int cpu : cpus) users[host][cpu].insert(rank);
    cores_of.try_emplace(host, cores);
    for (const std::string& note : notes) noted_by[note].insert(rank);
    ++rank;
  }
  std::string text = nf::detail::tabulate(rows);
  for (const auto& [host, cores] : cores_of) text += findings(host, cores, users[host]);
  for (const auto& [note, ranks] : noted_by)
    text.append("rank ").append(listed(ranks)).append(": ").append(note).append("\n");
  return text;
}

std::string draw_first_host(const std::vector<report>& reports) {
  const auto& first = std::get<std::string>(reports.front());
  worker_cpus ranks;
  for (int rank = 0; const auto& [host, cores, workers, notes] : reports) {
    for (const auto& [cpus, node] : workers) {
      if (host == first) ranks[rank].push_back(cpus);
    }
    ++rank;
  }
  return to_svg(nf::this_machine(), ranks, first);
}

}  // namespace

std::optional<std::string> job_table(const nf::pool_options& options, bool as_svg) {
  const nf::mpi::environment mpi;
  // One seat on each rank gives each one task. Such a pool has no plan to warn of.
  nf::pool caller_only{{.workers = 0, .topology = "core:1 pu:1"}};
  nf::mpi::cluster world{MPI_COMM_WORLD, caller_only};
  if (world.size() < nf::this_launch().on_node.count) return std::nullopt;
  const auto reports =
      world.map(0, world.size(), [&](int) { return own_report(options); }, {.steal = false});
  if (world.rank() != 0) return std::string{};
  return as_svg ? draw_first_host(reports) : tabulate(reports);
}
