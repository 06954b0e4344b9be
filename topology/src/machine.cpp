#include <numafork/topology/machine.hpp>

#include <hwloc.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>
#include <system_error>
#include <tuple>

#include <numafork/topology/settings.hpp>

#include "quiet_floating_point.hpp"

namespace numafork {
namespace {

using detail::setting;
using topology_handle = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

/// Plain memory, as opposed to high-bandwidth, persistent or a GPU's.
bool is_ordinary(hwloc_obj_t node) {
  return node->subtype == nullptr || std::string_view{node->subtype} == "DRAM";
}

hwloc_obj_t home_node(hwloc_topology_t topology, hwloc_obj_t cpu) {
  const auto order = [&](hwloc_obj_t node) {
    const bool remote = hwloc_bitmap_isset(node->cpuset, cpu->os_index) == 0;
    return std::tuple{remote, !is_ordinary(node), hwloc_bitmap_weight(node->cpuset)};
  };
  hwloc_obj_t best = hwloc_get_obj_by_type(topology, HWLOC_OBJ_NUMANODE, 0);
  for (hwloc_obj_t node = best; node != nullptr; node = node->next_cousin) {
    if (order(node) < order(best)) best = node;
  }
  return best;
}

/// A local node that hwloc names as high-bandwidth memory, or that the firmware rates as faster.
hwloc_obj_t fast_node(hwloc_topology_t topology, hwloc_obj_t cpu, hwloc_obj_t home) {
  const auto bandwidth = [&](hwloc_obj_t node) {
    hwloc_location from{HWLOC_LOCATION_TYPE_CPUSET, {cpu->cpuset}};
    hwloc_uint64_t value = 0;
    hwloc_memattr_get_value(topology, HWLOC_MEMATTR_ID_BANDWIDTH, node, &from, 0, &value);
    return value;
  };
  for (hwloc_obj_t node = hwloc_get_obj_by_type(topology, HWLOC_OBJ_NUMANODE, 0); node != nullptr;
       node = node->next_cousin) {
    if (node == home || hwloc_bitmap_isset(node->cpuset, cpu->os_index) == 0) continue;
    const std::string_view kind = node->subtype != nullptr ? node->subtype : "";
    if (kind == "HBM" || kind == "MCDRAM") return node;
    if (kind != "GPUMemory" && bandwidth(home) != 0 && bandwidth(node) > bandwidth(home))
      return node;
  }
  return home;
}

machine::cpu describe_cpu(hwloc_topology_t topology, hwloc_obj_t thread) {
  const auto domain_of = [](hwloc_obj_t object) { return static_cast<int>(object->gp_index); };
  hwloc_obj_t node = home_node(topology, thread);
  const bool node_is_local = hwloc_bitmap_isset(node->cpuset, thread->os_index) != 0;

  machine::cpu cpu;
  cpu.number = static_cast<int>(thread->os_index);
  cpu.numa_node = static_cast<int>(node->os_index);
  cpu.fast_node = static_cast<int>(fast_node(topology, thread, node)->os_index);
  hwloc_obj_t core = thread;
  hwloc_obj_t group = thread;
  bool group_is_complete = false;
  for (hwloc_obj_t object = thread; object != nullptr; object = object->parent) {
    cpu.domains.push_back(domain_of(object));
    if (object->type == HWLOC_OBJ_CORE) core = object;
    if (object->type == HWLOC_OBJ_PACKAGE) cpu.package = static_cast<int>(object->logical_index);

    if (node_is_local && hwloc_bitmap_isincluded(object->cpuset, node->cpuset) == 0) continue;
    if (!group_is_complete) group = object;
    group_is_complete |= object->type == HWLOC_OBJ_L3CACHE || object->type == HWLOC_OBJ_PACKAGE;
  }
  cpu.core = domain_of(core);
  cpu.cache_group = domain_of(group);
  std::ranges::reverse(cpu.domains);
  return cpu;
}

void read_distances(hwloc_topology_t topology, machine& host) {
  unsigned count = 1;
  hwloc_distances_s* matrix = nullptr;
  hwloc_distances_get_by_type(topology, HWLOC_OBJ_NUMANODE, &count, &matrix,
                              HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0);
  const auto release = [&](hwloc_distances_s* held) { hwloc_distances_release(topology, held); };
  const std::unique_ptr<hwloc_distances_s, decltype(release)> owner{matrix, release};
  if (matrix == nullptr) return;
  const auto number = [&](std::size_t i) { return static_cast<int>(matrix->objs[i]->os_index); };
  for (std::size_t from = 0; from < matrix->nbobjs; ++from) {
    for (std::size_t to = 0; to < matrix->nbobjs; ++to) {
      host.distances[{number(from), number(to)}] = matrix->values[(from * matrix->nbobjs) + to];
    }
  }
}

/// `choose_source` points hwloc at a description, and returns 0 as hwloc's calls do.
std::optional<machine> load(const auto& choose_source) {
  const detail::quiet_floating_point quiet;
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) throw std::bad_alloc{};
  const topology_handle owner{topology, hwloc_topology_destroy};
  hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  if (choose_source(topology) != 0 || hwloc_topology_load(topology) != 0) return std::nullopt;
  if (hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU) > max_workers) return std::nullopt;

  machine host;
  host.is_this_system = hwloc_topology_is_thissystem(topology) != 0;
  for (hwloc_obj_t thread = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0); thread != nullptr;
       thread = thread->next_cousin) {
    host.cpus.push_back(describe_cpu(topology, thread));
  }
  read_distances(topology, host);
  return host;
}

std::optional<machine> load_xml(const std::string& path) {
  return load([&](hwloc_topology_t to) { return hwloc_topology_set_xml(to, path.c_str()); });
}

/// Whether the levels' counts multiply to too many CPUs. hwloc would take hours to build them.
bool is_too_large(const std::string& synthetic) {
  long long cpus = 1;
  int brackets = 0;
  char previous = ' ';
  for (const char& letter : synthetic) {
    if (letter == '(' || letter == '[') ++brackets;
    if (letter == ')' || letter == ']') --brackets;
    if (brackets == 0 && (previous == ':' || previous == ' ') && letter != ' ') {
      cpus *= std::clamp(std::strtoll(&letter, nullptr, 0), 1LL, max_workers + 1LL);
      if (cpus > max_workers) return true;
    }
    previous = letter;
  }
  return false;
}

std::optional<machine> load_synthetic(const std::string& text) {
  if (is_too_large(text)) return std::nullopt;
  return load([&](hwloc_topology_t to) { return hwloc_topology_set_synthetic(to, text.c_str()); });
}

constexpr std::string_view xml_form = "a readable hwloc XML file (from `lstopo FILE.xml`)";
constexpr std::string_view synthetic_form = "a synthetic string such as \"pack:2 core:8 pu:2\"";

machine loaded_or_rejected(std::optional<machine> host, const setting& source,
                           std::string_view form) {
  if (host) return *std::move(host);
  source.reject(std::string{form} + ", of at most " + std::to_string(max_workers) + " CPUs");
}

// hwloc reads these variables itself, but silently falls back to this system if they are wrong.
machine discover() {
  if (const auto source = setting::from_environment("HWLOC_SYNTHETIC")) {
    return loaded_or_rejected(load_synthetic(source->text()), *source, synthetic_form);
  }
  if (const auto source = setting::from_environment("HWLOC_XMLFILE")) {
    return loaded_or_rejected(load_xml(source->text()), *source, xml_form);
  }
  if (auto host = load([](hwloc_topology_t) { return 0; })) return *std::move(host);
  throw std::system_error{errno, std::generic_category(), "numafork: hwloc found no topology"};
}

}  // namespace

cpu_set machine::all_cpus() const {
  cpu_set numbers(cpus.size());
  std::ranges::transform(cpus, numbers.begin(), &cpu::number);
  std::ranges::sort(numbers);
  return numbers;
}

const machine& this_machine() {
  // Never destroyed: a static destructor may be the next to start a pool.
  static const machine* const host = new machine{discover()};
  return *host;
}

machine load_machine(std::string_view description, std::string_view setting) {
  const detail::setting source{setting, description};
  std::error_code ignored;
  const bool is_file = std::filesystem::exists(source.text(), ignored);
  return loaded_or_rejected(is_file ? load_xml(source.text()) : load_synthetic(source.text()),
                            source, std::string{xml_form} + " or " + std::string{synthetic_form});
}

}  // namespace numafork
