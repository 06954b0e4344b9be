#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>

#include <numafork/numafork.hpp>

namespace nf = numafork;

namespace test {

/// Waits without calling the library. CTest's time limit reports a condition that never comes.
void wait_until(const auto& condition) {
  while (!condition()) std::this_thread::sleep_for(std::chrono::microseconds{50});
}

class flag {
 public:
  void set() { value_ = true; }
  [[nodiscard]] bool is_set() const { return value_; }
  void wait() const {
    wait_until([this] { return is_set(); });
  }

 private:
  std::atomic<bool> value_{false};
};

/// Runs `task` on a thief for certain, and `meanwhile` on the caller once that has started.
auto join_stolen(auto task, auto meanwhile) {
  flag started;
  return nf::join(
      [&] {
        started.wait();
        return meanwhile();
      },
      [&]() -> decltype(auto) {
        started.set();
        return task();
      });
}

auto join_stolen(auto task) {
  return join_stolen(std::move(task), [] {});
}

inline long fib(int n) {
  if (n < 2) return n;
  const auto [a, b] = nf::join([=] { return fib(n - 1); }, [=] { return fib(n - 2); });
  return a + b;
}

/// Runs each test outside any pool (0), and inside pools of several sizes.
struct in_pools : testing::TestWithParam<int> {
  static void run(const auto& body) {
    if (GetParam() == 0) return body();
    nf::pool{{.workers = GetParam()}}.invoke(body);
  }
};

#define TEST_IN_POOLS(suite)                                         \
  INSTANTIATE_TEST_SUITE_P(Workers, suite, testing::Values(0, 1, 4), \
                           testing::PrintToStringParamName())

/// Sets or unsets an environment variable for a scope.
class variable {
 public:
  variable(const char* name, const char* value) : name_{name} {
    if (const char* old = std::getenv(name)) old_ = old;
    set(value);
  }
  ~variable() { set(old_ ? old_->c_str() : nullptr); }
  variable(const variable&) = delete;
  variable& operator=(const variable&) = delete;

 private:
  void set(const char* value) const {
    value != nullptr ? setenv(name_, value, 1) : unsetenv(name_);
  }

  const char* name_;
  std::optional<std::string> old_;
};

class scratch_folder {
 public:
  scratch_folder() {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error{"no scratch folder"};
  }
  ~scratch_folder() { std::filesystem::remove_all(path_); }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }

  void write(const std::string& name, const std::string& text) const {
    const std::filesystem::path file = path_ + '/' + name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream{file} << text;
  }

 private:
  std::string path_ = testing::TempDir() + "numafork-XXXXXX";
};

/// Matches a callable that throws std::invalid_argument with all these words in its message.
auto is_rejected_with(const auto&... words) {
  return testing::ThrowsMessage<std::invalid_argument>(
      testing::AllOf(testing::HasSubstr(words)...));
}

/// One field of each of the process's threads whose name is `name`, or that with more after a dash.
inline std::vector<std::string> thread_fields(const std::string& name, const std::string& field) {
  std::vector<std::string> values;
  for (const auto& thread : std::filesystem::directory_iterator{"/proc/self/task"}) {
    std::ifstream status{thread.path() / "status"};
    std::string line;
    if (!std::getline(status, line) || !(line + '-').starts_with("Name:\t" + name + '-')) continue;
    while (!line.starts_with(field + ':') && std::getline(status, line)) {
    }
    if (status) values.push_back(line.substr(field.size() + 2));
  }
  return values;
}

inline long sleeping_threads(const std::string& name) {
  return std::ranges::count(thread_fields(name, "State"), "S (sleeping)");
}

}  // namespace test
