target_include_directories(numafork PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_sources(numafork PRIVATE
  src/core/block_cache.cpp
  src/core/board.cpp
  src/core/configuration.cpp
  src/core/deque.cpp
  src/core/fork_path.cpp
  src/core/frame.cpp
  src/core/linger.cpp
  src/core/process.cpp
  src/core/scheduler.cpp
  src/core/search.cpp
  src/core/seat.cpp
  src/core/seating.cpp
  src/core/stats.cpp
  src/core/system.cpp
  src/core/wait.cpp
  src/fork/fork.cpp
  src/fork/task_group.cpp
  src/loops/each_worker.cpp
  src/loops/exact_sum.cpp
  src/loops/run_loop.cpp
  src/memory/per_worker.cpp
  src/memory/placement.cpp
  src/memory/scratch.cpp
  src/pool/pool.cpp)
