#include <numafork/pool/pool.hpp>

#include "../core/configuration.hpp"
#include "../core/scheduler.hpp"

namespace numafork {

pool::pool(const pool_options& options)
    : owned_{std::make_unique<detail::scheduler>(options)}, scheduler_{owned_.get()} {}

pool::pool(detail::scheduler& common) noexcept : scheduler_{&common} {}

pool::~pool() = default;

int pool::size() const noexcept { return scheduler_->seats().size(); }

const std::string& pool::name() const noexcept { return scheduler_->config().name; }

const plan& pool::plan() const noexcept { return scheduler_->config().placement; }

pool_stats pool::stats() const { return scheduler_->stats(); }

pool& common_pool() {
  static pool* const common = new pool{detail::common_scheduler()};
  return *common;
}

plan plan_for(const pool_options& options) { return detail::configuration{options}.placement; }

}  // namespace numafork
