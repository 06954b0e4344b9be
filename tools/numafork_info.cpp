// Prints where a pool's workers would run.
#include <getopt.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>

#include <nlohmann/json.hpp>

#include <numafork/pool/pool.hpp>
#include <numafork/topology/settings.hpp>

#include "drawing.hpp"
#include "job_table.hpp"

namespace nf = numafork;

namespace {

constexpr const char* usage = R"(Usage: numafork-info [OPTION]...
Prints where numafork would put its workers, and whom each would steal from.
Under mpirun or srun, it prints one table for the job if it was built with MPI.

  --local                  have each rank print its own plan, without starting MPI
  --json                   the same, as one line of JSON
  --svg                    draw the machine, with the ranks and workers on their cores
  --ranks N                with --svg, draw N ranks that divide the machine
  --topology FILE|STRING   plan for an hwloc XML file, or for a synthetic machine
                           such as "pack:2 l3:4 core:8 pu:2"
  --workers N              plan for N workers
  --smt                    count hardware threads, not cores
  --no-pin                 leave the workers unpinned
  --free-cores N           keep N cores free
  --help, --version

NUMAFORK_WORKERS, NUMAFORK_PIN and NUMAFORK_SMT apply where no option is given.
)";

struct request {
  nf::pool_options options;
  bool json = false;
  bool local = false;
  bool svg = false;
  std::optional<int> ranks;
  std::optional<std::string> reply;  // To --help or --version.
};

request parse(int argc, char** argv) {
  constexpr auto known = std::to_array<option>({{"json", no_argument, nullptr, 'j'},
                                                {"local", no_argument, nullptr, 'l'},
                                                {"svg", no_argument, nullptr, 'g'},
                                                {"ranks", required_argument, nullptr, 'r'},
                                                {"topology", required_argument, nullptr, 't'},
                                                {"workers", required_argument, nullptr, 'w'},
                                                {"smt", no_argument, nullptr, 's'},
                                                {"no-pin", no_argument, nullptr, 'p'},
                                                {"free-cores", required_argument, nullptr, 'f'},
                                                {"help", no_argument, nullptr, 'h'},
                                                {"version", no_argument, nullptr, 'v'},
                                                {}});
  using nf::detail::setting;
  request asked;
  for (int key = 0; (key = getopt_long(argc, argv, "h", known.data(), nullptr)) != -1;) {
    switch (key) {
      case 'j':
        asked.json = true;
        break;
      case 'l':
        asked.local = true;
        break;
      case 'g':
        asked.svg = true;
        break;
      case 'r':
        asked.ranks = setting{"--ranks", optarg}.integer(1, nf::max_workers);
        break;
      case 't':
        asked.options.topology = optarg;
        break;
      case 'w':
        asked.options.workers = setting{"--workers", optarg}.integer(1, nf::max_workers);
        break;
      case 's':
        asked.options.smt = true;
        break;
      case 'p':
        asked.options.pin = false;
        break;
      case 'f':
        asked.options.free_cores = setting{"--free-cores", optarg}.integer(0, nf::max_workers);
        break;
      case 'h':
        asked.reply = usage;
        break;
      case 'v':
        asked.reply = "numafork-info " NUMAFORK_VERSION "\n";
        break;
      default:
        throw std::invalid_argument{"Try 'numafork-info --help'."};
    }
  }
  if (optind < argc) {
    throw std::invalid_argument{std::string{"numafork-info: unexpected argument \""} +
                                argv[optind] + "\"; a machine goes after --topology, in quotes"};
  }
  if (asked.ranks && !asked.svg) throw std::invalid_argument{"numafork-info: --ranks needs --svg"};
  if (asked.json && asked.svg)
    throw std::invalid_argument{"numafork-info: give --json or --svg, not both"};
  return asked;
}

std::string to_json(const nf::plan& placement, nf::rank_position on_node) {
  using json = nlohmann::ordered_json;
  json workers = json::array();
  for (const nf::plan::worker& worker : placement.workers) {
    json rings = json::array();
    for (const nf::ring& victims : worker.steal_order) rings.push_back(nf::members(victims));
    workers.push_back({{"index", workers.size()},
                       {"cpus", worker.cpus},
                       {"numa_node", worker.numa_node},
                       {"package", worker.package},
                       {"steal_order", std::move(rings)}});
  }
  json notes = json::array();
  for (const nf::plan::note& note : placement.notes) notes.push_back(note.text);
  const json all{{"workers", std::move(workers)},
                 {"notes", std::move(notes)},
                 {"local_rank", on_node.index},
                 {"local_ranks", on_node.count}};
  return all.dump() + '\n';
}

/// Plans for each rank as that rank would, if all had this process's mask.
std::string draw(const request& asked) {
  const std::string& described = asked.options.topology;
  const nf::machine host = described.empty() ? nf::this_machine() : nf::load_machine(described);
  const nf::plan_options wanted = nf::detail::plan_options_of(asked.options);
  nf::allowance allowed = nf::this_allowance(host);
  worker_cpus ranks;
  for (int rank = 0; rank < asked.ranks.value_or(1); ++rank) {
    if (asked.ranks) allowed.on_mask = allowed.on_node = {rank, *asked.ranks};
    for (auto& worker : nf::make_plan(host, allowed, wanted).workers) {
      ranks[allowed.on_node.index].push_back(std::move(worker.cpus));
    }
  }
  return to_svg(host, ranks,
                described.empty() ? "" : std::filesystem::path{described}.filename().string());
}

std::string answer(const request& asked) {
  if (asked.reply) return *asked.reply;
#ifdef NUMAFORK_HAS_MPI
  if (!asked.local && !asked.json && !asked.ranks && asked.options.topology.empty() &&
      nf::this_launch().kind != nf::launcher::none) {
    if (auto table = job_table(asked.options, asked.svg)) return *table;
  }
#endif
  if (asked.svg) return draw(asked);
  const nf::plan placement = nf::plan_for(asked.options);
  const nf::rank_position on_node = nf::this_launch().on_node;
  if (asked.json) return to_json(placement, on_node);
  if (on_node.count == 1) return to_string(placement);
  return "local rank " + std::to_string(on_node.index) + " of " + std::to_string(on_node.count) +
         '\n' + to_string(placement);
}

}  // namespace

int main(int argc, char** argv) {
  // A job script may have set these for its solver, whose trace we must not replace.
  unsetenv("NUMAFORK_TRACE");
  unsetenv("NUMAFORK_PROFILE");
  try {
    const std::string text = answer(parse(argc, argv));
    std::setvbuf(stdout, nullptr, _IONBF, 0);  // One write, so that ranks do not interleave.
    if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size()) return 0;
    std::perror("numafork-info: cannot write");
    return 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
