find_package(benchmark REQUIRED)

add_library(bench-harness STATIC leaves.cpp)
# Where a short loop falls in its cache line can change its speed by half.
set(align_loops -falign-loops=64)
target_compile_options(bench-harness PRIVATE ${align_loops})
target_include_directories(bench-harness PUBLIC .)
target_link_libraries(bench-harness PUBLIC benchmark::benchmark numafork-uts)

# One program for each runtime: two in one process would take each other's cores while they spin.
function(add_runtime name library)
  if(NOT TARGET ${library})
    message(STATUS "Skipping ${name}: ${library} was not found")
    return()
  endif()
  add_executable(bench-${name} runtimes/${name}.cpp)
  target_link_libraries(bench-${name} PRIVATE bench-harness ${library})
  foreach(suite loops tasks)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${suite}/${name}.cpp)
      add_executable(${suite}-${name} ${suite}/${name}.cpp)
      target_link_libraries(${suite}-${name} PRIVATE bench-harness ${library})
      target_compile_options(${suite}-${name} PRIVATE ${align_loops})
    endif()
  endforeach()
endfunction()

find_package(TBB QUIET)
find_package(OpenMP QUIET)
find_package(Taskflow 4 QUIET)

add_runtime(numafork numafork)
add_runtime(serial numafork)
add_runtime(tbb TBB::tbb)
add_runtime(openmp OpenMP::OpenMP_CXX)
add_runtime(taskflow Taskflow::Taskflow)

add_subdirectory(languages)

if(TARGET OpenMP::OpenMP_CXX)
  add_executable(overheads overheads.cpp)
  target_link_libraries(overheads PRIVATE numafork OpenMP::OpenMP_CXX)
  target_compile_options(overheads PRIVATE ${align_loops})
endif()

if(TARGET numafork-mpi AND TARGET OpenMP::OpenMP_CXX)
  foreach(app ${mini_apps})
    add_executable(${app}-twin twins/${app}.cpp)
    target_include_directories(${app}-twin PRIVATE ${PROJECT_SOURCE_DIR}/examples)
    target_link_libraries(${app}-twin PRIVATE MPI::MPI_CXX OpenMP::OpenMP_CXX)
    target_compile_options(${app}-twin PRIVATE ${align_loops})
    target_compile_options(${app} PRIVATE ${align_loops})
  endforeach()
endif()

add_executable(scheduler-costs scheduler_costs.cpp)
target_link_libraries(scheduler-costs PRIVATE numafork numafork-uts)

if(TARGET numafork-mpi)
  add_executable(ranks-real ranks/real.cpp)
  target_link_libraries(ranks-real PRIVATE numafork-mpi numafork-uts)
  target_compile_options(ranks-real PRIVATE ${align_loops})

  # ./dev builds this with SimGrid's compiler. It is here so that it is compiled and linted.
  add_library(ranks-simulated OBJECT ranks/doubling.cpp ranks/simulated.cpp)
  target_include_directories(ranks-simulated PRIVATE ${PROJECT_SOURCE_DIR}/mpi_bridge/src)
  target_link_libraries(ranks-simulated PRIVATE numafork-mpi)
endif()
