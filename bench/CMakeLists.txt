find_package(benchmark REQUIRED)

add_library(bench-harness STATIC leaves.cpp)
target_include_directories(bench-harness PUBLIC .)
target_link_libraries(bench-harness PUBLIC benchmark::benchmark numafork-uts)

# One program for each runtime: two in one process would take each other's cores while they spin.
function(add_runtime name library)
  if(TARGET ${library})
    add_executable(bench-${name} runtimes/${name}.cpp)
    target_link_libraries(bench-${name} PRIVATE bench-harness ${library})
  else()
    message(STATUS "Skipping bench-${name}: ${library} was not found")
  endif()
endfunction()

find_package(TBB QUIET)
find_package(OpenMP QUIET)
find_package(Taskflow 4 QUIET)

add_runtime(numafork numafork)
add_runtime(serial numafork)
add_runtime(tbb TBB::tbb)
add_runtime(openmp OpenMP::OpenMP_CXX)
add_runtime(taskflow Taskflow::Taskflow)

add_executable(scheduler-costs scheduler_costs.cpp)
target_link_libraries(scheduler-costs PRIVATE numafork numafork-uts)
