#include "labels.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <filesystem>
#include <mutex>
#include <sstream>

#include <numafork/core/loop_job.hpp>

namespace numafork::detail {

const label& label_table::find(activity what, std::string_view name, origin from, cache& known) {
  name = name.substr(0, longest_name);
  const void* const code = from.foreign != nullptr ? from.foreign->code : nullptr;
  const auto fields = std::to_array<std::uintptr_t>(
      {static_cast<std::uintptr_t>(what), std::hash<std::string_view>{}(name),
       reinterpret_cast<std::uintptr_t>(from.line.file_name()), from.line.line(),
       reinterpret_cast<std::uintptr_t>(code)});
  const std::size_t hash =
      std::hash<std::string_view>{}({reinterpret_cast<const char*>(fields.data()), sizeof fields});
  if (const auto found = known.find(hash); found != known.end()) return *found->second;

  const std::lock_guard guard{lock_};
  key wanted{what, name, from.line.file_name(), from.line.line(), code};
  auto entry = index_.find(wanted);
  if (entry == index_.end()) {
    if (labels_.size() == most) return labels_.front();
    labels_.push_back(
        {labels_.size(), what, std::string{name}, from.line.file_name(), from.line.line(), code});
    entry = index_.emplace(std::move(wanted), &labels_.back()).first;
  }
  return *(known[hash] = entry->second);
}

std::vector<const label*> label_table::all() {
  const std::lock_guard guard{lock_};
  std::vector<const label*> found;
  found.reserve(labels_.size());
  for (const label& each : labels_) found.push_back(&each);
  return found;
}

namespace {

std::string base_name(const std::string& path) { return std::filesystem::path{path}.filename(); }

/// With no shell, so that a path stays a path. Empty if it cannot be run.
std::string output_of(std::vector<std::string> command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string text;
  std::array<char, 4096> part{};
  for (ssize_t size = 0;
       (size = TEMP_FAILURE_RETRY(read(ends[0], part.data(), part.size()))) > 0;) {
    text.append(part.data(), static_cast<std::size_t>(size));
  }
  close(ends[0]);
  if (error == 0) TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  return text;
}

/// The file that holds the call before a return address, and the call's offset there.
std::pair<std::string, std::string> locate(const void* code) {
  Dl_info symbol{};
  void* found = nullptr;
  std::string file = "(unloaded)";
  auto offset = reinterpret_cast<std::uintptr_t>(code) - 1;
  if (dladdr1(code, &symbol, &found, RTLD_DL_LINKMAP) != 0) {
    const link_map& object = *static_cast<link_map*>(found);
    std::error_code ignored;
    file = *object.l_name != '\0' ? object.l_name
                                  : std::filesystem::read_symlink("/proc/self/exe", ignored);
    offset -= object.l_addr;
  }
  std::array<char, 16> digits{};
  return {file, "0x" + std::string{digits.data(),
                                   std::to_chars(digits.begin(), digits.end(), offset, 16).ptr}};
}

}  // namespace

std::vector<std::string> source_lines(const std::vector<const label*>& labels) {
  std::vector<std::string> lines(labels.size());
  std::map<std::string, std::vector<std::pair<std::size_t, std::string>>> offsets_in;
  for (const label* const each : labels) {
    if (each->code != nullptr) {
      auto [file, offset] = locate(each->code);
      lines[each->number] = base_name(file) + '+' + offset;
      offsets_in[file].emplace_back(each->number, std::move(offset));
    } else if (each->line != 0) {
      lines[each->number] = base_name(each->file) + ':' + std::to_string(each->line);
    }
  }
  for (const auto& [file, offsets] : offsets_in) {
    std::vector<std::string> command{"addr2line", "--basenames", "--exe=" + file};
    for (const auto& [number, offset] : offsets) command.push_back(offset);
    std::istringstream answers{output_of(std::move(command))};
    for (const auto& [number, offset] : offsets) {
      std::string answer;
      if (!std::getline(answers, answer) || answer.find('?') != std::string::npos) continue;
      lines[number] = answer.substr(0, answer.find(" (discriminator"));
    }
  }
  return lines;
}

}  // namespace numafork::detail
