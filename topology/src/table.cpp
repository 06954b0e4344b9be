#include <numafork/topology/table.hpp>

#include <algorithm>

#include <numafork/topology/plan.hpp>

namespace numafork {

std::string detail::tabulate(const std::vector<table_row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const table_row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const table_row& row : rows) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i) {
      text.append(row[i]).append(widths[i] + 2 - row[i].size(), ' ');
    }
    text.append(row.back()).append("\n");
  }
  return text;
}

std::string to_string(const plan& placement) {
  std::vector<detail::table_row> rows{{"worker", "cpus", "node", "package", "steal order"}};
  for (const plan::worker& worker : placement.workers) {
    std::string order;
    for (const ring& victims : worker.steal_order) {
      order.append(order.empty() ? "" : " > ").append(to_list(members(victims)));
    }
    rows.push_back({std::to_string(rows.size() - 1), to_list(worker.cpus),
                    std::to_string(worker.numa_node), std::to_string(worker.package),
                    order.empty() ? "-" : order});
  }
  std::string text = detail::tabulate(rows);
  for (const plan::note& note : placement.notes) text += "note: " + note.text + '\n';
  return text;
}

}  // namespace numafork
