// All of numafork.
#pragma once

#include <numafork/algorithms/elementwise.hpp>
#include <numafork/algorithms/scan.hpp>
#include <numafork/algorithms/sort.hpp>
#include <numafork/async/blocking.hpp>
#include <numafork/async/future.hpp>
#include <numafork/async/task_graph.hpp>
#include <numafork/async/when.hpp>
#include <numafork/core/this_worker.hpp>
#include <numafork/fork/fork.hpp>
#include <numafork/fork/join.hpp>
#include <numafork/fork/task_group.hpp>
#include <numafork/loops/each_worker.hpp>
#include <numafork/loops/exact_sum.hpp>
#include <numafork/loops/parallel_for.hpp>
#include <numafork/loops/reduce.hpp>
#include <numafork/memory/allocator.hpp>
#include <numafork/memory/array.hpp>
#include <numafork/memory/per_worker.hpp>
#include <numafork/memory/scratch.hpp>
#include <numafork/observe/region.hpp>
#include <numafork/pool/neighbours.hpp>
#include <numafork/pool/pool.hpp>
