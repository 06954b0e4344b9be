// All of numafork.
#pragma once

#include <numafork/core/this_worker.hpp>
#include <numafork/fork/fork.hpp>
#include <numafork/fork/join.hpp>
#include <numafork/fork/task_group.hpp>
#include <numafork/pool/pool.hpp>
