#include "boundary.hpp"

#include <pthread.h>

#include <array>
#include <atomic>
#include <climits>
#include <cstdlib>
#include <new>
#include <stdexcept>
#include <string>
#include <system_error>

#include <numafork/core/loop_job.hpp>

namespace numafork::detail {

[[gnu::tls_model("initial-exec")]] constinit thread_local c_thread_state c_thread;

namespace {

/// A key, since a thread_local buffer would use up the little room that dlopen has for those.
pthread_key_t message_key() noexcept {
  static const pthread_key_t only = [] {
    pthread_key_t key = PTHREAD_KEYS_MAX;  // Invalid, in case none is left.
    pthread_key_create(&key, std::free);
    return key;
  }();
  return only;
}

numafork_status with_message(numafork_status status, const char* text) noexcept {
  std::free(pthread_getspecific(message_key()));
  if (char* const copy = strdup(text); pthread_setspecific(message_key(), copy) != 0)
    std::free(copy);
  return status;
}

struct known_site : foreign_site {
  const void* body = nullptr;
  known_site* next = nullptr;
};

/// Lists that only grow, as far as the program has loops.
constinit std::array<std::atomic<known_site*>, 1021> known_sites{};

}  // namespace

numafork_status status_of_exception() noexcept try {
  throw;
} catch (const std::invalid_argument& error) {
  return with_message(NUMAFORK_INVALID_ARGUMENT, error.what());
} catch (const std::bad_alloc&) {
  return with_message(NUMAFORK_NO_MEMORY, "numafork: there is not enough memory");
} catch (const std::system_error& error) {
  return with_message(NUMAFORK_SYSTEM_ERROR, error.what());
} catch (const std::logic_error& error) {
  return with_message(NUMAFORK_MISUSE, error.what());
} catch (const cancelled_error&) {
  return with_message(NUMAFORK_CANCELLED, "numafork: the group was cancelled");
} catch (const std::exception& error) {
  return with_message(NUMAFORK_TASK_FAILED, error.what());
} catch (...) {
  return with_message(NUMAFORK_TASK_FAILED, "numafork: a task threw an exception of unknown type");
}

void throw_null(const char* name) {
  throw std::invalid_argument{std::string{"numafork: `"} + name + "` must not be null"};
}

origin foreign_call::find(const void* body) const {
  auto& list = known_sites[reinterpret_cast<std::uintptr_t>(code_) % known_sites.size()];
  for (known_site* site = list; site != nullptr; site = site->next) {
    if (site->code == code_ && site->body == body) return origin{*site};
  }
  // Two threads may both add one, and then the newer is used.
  auto* const fresh = new known_site;
  fresh->code = code_;
  fresh->body = body;
  while (!list.compare_exchange_weak(fresh->next, fresh)) {
  }
  return origin{*fresh};
}

}  // namespace numafork::detail

using numafork::detail::c_thread;

const char* numafork_message() {
  const void* const text = pthread_getspecific(numafork::detail::message_key());
  return text != nullptr ? static_cast<const char*>(text) : "";
}

void numafork_fail(const char* message) {
  if (c_thread.failure == nullptr || *c_thread.failure) return;
  try {
    throw std::runtime_error{message != nullptr ? message : "numafork: a task failed"};
  } catch (...) {
    *c_thread.failure = std::current_exception();
  }
}

void numafork_set_call_site(const void* return_address) { c_thread.call_site = return_address; }
