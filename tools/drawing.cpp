#include "drawing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <span>

namespace {

using hardware_thread = numafork::machine::cpu;
using std::to_string;

constexpr int gap = 6;
constexpr int line_height = 18;
constexpr int letter_width = 7;

std::string escaped(const std::string& text) {
  std::string safe;
  for (const char letter : text) {
    if (letter == '<' || letter == '>' || letter == '&') {
      safe.append("&#").append(to_string(int{letter})).append(";");
    } else {
      safe += letter >= ' ' && letter <= '~' ? letter : '?';  // A file's name need not be UTF-8.
    }
  }
  return safe;
}

/// A part of the picture, with its top left corner at the origin.
struct figure {
  int width = 0;
  int height = 0;
  std::string shapes{};

  void add(const figure& part, int x, int y) {
    shapes += "<g transform='translate(" + to_string(x) + ',' + to_string(y) + ")'>" + part.shapes +
              "</g>\n";
    width = std::max(width, x + part.width);
    height = std::max(height, y + part.height);
  }
};

figure caption(const std::string& text) {
  return {letter_width * static_cast<int>(text.size()), line_height,
          "<text y='13'>" + escaped(text) + "</text>"};
}

figure rectangle(int width, int height, const std::string& fill) {
  return {width, height,
          "<rect width='" + to_string(width) + "' height='" + to_string(height) +
              "' rx='3' fill='" + fill + "' stroke='#889'/>"};
}

figure in_rows(const std::vector<figure>& parts, std::size_t columns) {
  figure all;
  for (std::size_t first = 0; first < parts.size(); first += columns) {
    const int y = first == 0 ? 0 : all.height + gap;
    int x = 0;
    for (std::size_t next = first; next < std::min(first + columns, parts.size()); ++next) {
      all.add(parts[next], x, y);
      x += parts[next].width + gap;
    }
  }
  return all;
}

/// In as many columns, a power of two, as fit the width.
figure within(int width, const std::vector<figure>& parts) {
  const int widest = std::ranges::max(parts, {}, &figure::width).width + gap;
  std::size_t columns = 1;
  while (2 * static_cast<int>(columns) * widest <= width) columns *= 2;
  const bool all_fit = static_cast<int>(parts.size()) * widest <= width;
  return in_rows(parts, all_fit ? parts.size() : columns);
}

figure framed(const std::string& name, const std::string& fill, const figure& inside) {
  figure contents;
  if (!name.empty()) contents.add(caption(name), gap, gap / 2);
  contents.add(inside, gap, std::max(contents.height, gap));
  figure all = rectangle(contents.width + gap, contents.height + gap, fill);
  all.add(contents, 0, 0);
  return all;
}

class painter {
 public:
  explicit painter(const worker_cpus& ranks) {
    for (const auto& [rank, workers] : ranks) {
      for (int index = 0; const numafork::cpu_set& cpus : workers) {
        for (const int number : cpus) users_[number][rank].insert(index);
        ++index;
      }
      colours_.emplace(rank, palette.at(colours_.size() % palette.size()));
    }
  }

  [[nodiscard]] figure whole(std::span<const hardware_thread> cpus) const {
    // About as wide as a page, but wider for a machine that would be very tall.
    const int width = std::max(1250, static_cast<int>(50 * std::sqrt(cpus.size())));
    figure all =
        within(width, split(cpus, &hardware_thread::package, [&](auto package) {
                 const bool is_alone = package.size() == cpus.size();
                 return framed("package " + to_string(package[0].package), "#f1f1f4",
                               within(is_alone ? width : (width / 2) - (3 * gap), nodes(package)));
               }));
    std::vector<figure> keys;
    keys.reserve(colours_.size() + 2);
    for (const auto& [rank, colour] : colours_)
      keys.push_back(key(colour, "rank " + to_string(rank)));
    if (colours_.size() > 1) keys.push_back(key(shared, "shared"));
    keys.push_back(key(unused, "unused"));
    all.add(within(std::max(all.width, 400), keys), 0, all.height + gap);
    all.add(caption("Each core shows its worker, above its first CPU."), 0, all.height + gap);
    return all;
  }

 private:
  static constexpr std::array palette{"#8ecae6", "#ffc971", "#a7d99b", "#d9b8f1",
                                      "#7fd8c9", "#f7e967", "#b8c0ff", "#e0b99a"};
  static constexpr const char* shared = "#f28482";
  static constexpr const char* unused = "#fff";

  /// Draws each run of CPUs that have the same `field`.
  static std::vector<figure> split(std::span<const hardware_thread> cpus,
                                   int hardware_thread::* field, const auto& draw) {
    std::vector<figure> parts;
    for (auto first = cpus.begin(); first != cpus.end();) {
      const auto last = std::find_if(first, cpus.end(), [&](const hardware_thread& each) {
        return each.*field != (*first).*field;
      });
      parts.push_back(draw(std::span{std::exchange(first, last), last}));
    }
    return parts;
  }

  static figure key(const std::string& colour, const std::string& text) {
    figure one = rectangle(line_height, line_height, colour);
    one.add(caption(text), line_height + (gap / 2), 0);
    return one;
  }

  [[nodiscard]] std::vector<figure> nodes(std::span<const hardware_thread> package) const {
    return split(package, &hardware_thread::numa_node, [&](auto node) {
      std::string name = "node " + to_string(node[0].numa_node);
      if (node[0].fast_node != node[0].numa_node) name += ", fast " + to_string(node[0].fast_node);
      return framed(
          name, "#dde3ec",
          within(590, split(node, &hardware_thread::cache_group, [&](auto cache) {
                   const auto cores =
                       split(cache, &hardware_thread::core, [&](auto some) { return core(some); });
                   const figure grid = in_rows(cores, cores.size() > 32 ? 16 : 8);
                   return cache.size() == node.size() ? grid : framed("", "#c5cedb", grid);
                 })));
    });
  }

  [[nodiscard]] figure core(std::span<const hardware_thread> threads) const {
    std::map<int, std::set<int>> workers;
    numafork::cpu_set numbers;
    for (const hardware_thread& thread : threads) {
      numbers.push_back(thread.number);
      if (!users_.contains(thread.number)) continue;
      for (const auto& [rank, some] : users_.at(thread.number))
        workers[rank].insert(some.begin(), some.end());
    }
    std::ranges::sort(numbers);
    std::string tip = "CPU " + numafork::to_list(numbers);
    std::string text;
    std::string colour = unused;
    for (const auto& [rank, some] : workers) {
      tip.append("; rank ")
          .append(to_string(rank))
          .append(", worker ")
          .append(numafork::to_list(std::vector(some.begin(), some.end())));
      text = to_string(*some.begin()) + (some.size() > 1 || workers.size() > 1 ? "+" : "");
      colour = workers.size() > 1 ? shared : colours_.at(rank);
    }
    figure one = rectangle(27, 27, colour);
    one.shapes += "<title>" + tip +
                  "</title><g text-anchor='middle'><text x='13.5' y='13' font-size='11'>" + text +
                  "</text><text x='13.5' y='24' font-size='8' fill='#556'>" +
                  to_string(numbers[0]) + "</text></g>";
    return one;
  }

  std::map<int, std::map<int, std::set<int>>> users_;  // By CPU, then by rank.
  std::map<int, const char*> colours_;
};

}  // namespace

std::string to_svg(const numafork::machine& host, const worker_cpus& ranks,
                   const std::string& title) {
  const figure all = framed(title, "#fff", painter{ranks}.whole(host.cpus));
  const std::string width = to_string(all.width);
  const std::string height = to_string(all.height);
  return "<svg xmlns='http://www.w3.org/2000/svg' width='" + width + "' height='" + height +
         "' viewBox='0 0 " + width + ' ' + height + "' font-family='sans-serif' font-size='12'>\n" +
         all.shapes + "</svg>\n";
}
