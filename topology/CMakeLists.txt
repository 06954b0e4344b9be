target_include_directories(numafork PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_sources(numafork PRIVATE
  src/allowance.cpp
  src/cgroup.cpp
  src/cpu_set.cpp
  src/divide.cpp
  src/divide_node.cpp
  src/machine.cpp
  src/openmp_mask.cpp
  src/pages.cpp
  src/plan.cpp
  src/rings.cpp
  src/settings.cpp
  src/startup_mask.cpp
  src/table.cpp)

# It runs while the loader relocates, before any runtime is ready.
set_source_files_properties(src/startup_mask.cpp TARGET_DIRECTORY numafork
  PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-fno-stack-protector;-fno-lto")
