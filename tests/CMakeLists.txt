find_package(GTest REQUIRED)
include(GoogleTest)

add_library(test-support INTERFACE)
target_include_directories(test-support INTERFACE support ${PROJECT_SOURCE_DIR}/bench)
target_link_libraries(test-support INTERFACE numafork numafork-uts GTest::gmock)

# No test is timed. The limit is there only to turn a hang into a failure.
set(hang_limit 300)

function(add_suite name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test-support GTest::gtest_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
    PROPERTIES TIMEOUT ${hang_limit})
endfunction()

function(add_check name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${hang_limit})
endfunction()

add_suite(topology-tests
  topology/allowance_test.cpp
  topology/machine_test.cpp
  topology/plan_properties_test.cpp
  topology/plan_test.cpp
  topology/settings_test.cpp)
target_link_libraries(topology-tests PRIVATE numafork::hwloc)

add_suite(sched-tests
  sched/fork_test.cpp
  sched/join_test.cpp
  sched/pool_test.cpp
  sched/stealing_test.cpp
  sched/stress_test.cpp
  sched/task_group_test.cpp)

add_suite(async-tests
  sched/async_stress_test.cpp
  sched/blocking_test.cpp
  sched/future_test.cpp
  sched/life_cycle_test.cpp
  sched/submit_test.cpp
  sched/task_graph_test.cpp)

find_library(NUMAFORK_MPFR_LIBRARY mpfr REQUIRED)
add_suite(loop-tests
  sched/algorithms_test.cpp
  sched/board_test.cpp
  sched/exact_sum_test.cpp
  sched/loops_test.cpp
  sched/memory_test.cpp
  sched/reduce_test.cpp
  sched/sort_test.cpp)
target_include_directories(loop-tests PRIVATE ${PROJECT_SOURCE_DIR}/sched/src)
target_link_libraries(loop-tests PRIVATE ${NUMAFORK_MPFR_LIBRARY})

add_executable(refuse process/refuse.cpp)
add_check(SchedTestsPassWithoutMembarrier refuse membarrier $<TARGET_FILE:sched-tests>)

if(TARGET numafork-mpi)
  add_subdirectory(mpi)
endif()

# The rest limit memory, replace operator new or run other programs, which sanitizers do not survive.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  return()
endif()

add_suite(deep-tree-test sched/deep_tree_test.cpp)
add_check(DemoFindsThePublishedCounts uts-demo)

# Fused and reordered arithmetic must not make the bits depend on the schedule.
add_executable(fast-math-test sched/reduce_test.cpp)
target_link_libraries(fast-math-test PRIVATE test-support GTest::gtest_main)
target_compile_options(fast-math-test PRIVATE -O3 -march=native -ffast-math)
add_check(ReductionsAreReproducibleWithFastMath fast-math-test --gtest_filter=SameBits.*)

add_check(LoopsVectoriseAsSerialOnesDo ${CMAKE_CURRENT_SOURCE_DIR}/process/check_vectorised
  ${PROJECT_SOURCE_DIR} ${CMAKE_CXX_COMPILER})

find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED)
foreach(probe probe probe-openmp)
  add_executable(${probe} process/probe.cpp)
  target_link_libraries(${probe} PRIVATE test-support nlohmann_json::nlohmann_json)
endforeach()
target_link_libraries(probe-openmp PRIVATE OpenMP::OpenMP_CXX)

add_suite(process-tests process/guest_test.cpp process/mpirun_test.cpp process/process_test.cpp)
target_link_libraries(process-tests PRIVATE nlohmann_json::nlohmann_json)
string(JOIN : programs
  $<TARGET_FILE_DIR:probe> $<TARGET_FILE_DIR:numafork-info> ${CMAKE_CURRENT_SOURCE_DIR}/process)
target_compile_definitions(process-tests PRIVATE NUMAFORK_PROGRAM_PATH="${programs}")
add_dependencies(process-tests probe probe-openmp refuse numafork-info)

add_executable(model-check model/model_check.cpp)
target_include_directories(model-check PRIVATE
  model/include
  ${PROJECT_SOURCE_DIR}/sched/include
  ${PROJECT_SOURCE_DIR}/sched/src
  ${PROJECT_SOURCE_DIR}/topology/include)
# Relacy switches stacks with longjmp, which a fortified glibc forbids.
target_compile_options(model-check PRIVATE -U_FORTIFY_SOURCE)
add_check(Model.LosesNoTaskAndNoWakeUp model-check)
foreach(ordering membarrier push unlock frame-end last-look wake line watcher loop-end inbox future)
  add_check(Model.FailsWhenWeakened/${ordering} model-check ${ordering})
endforeach()

set(install_and_use ${CMAKE_CURRENT_SOURCE_DIR}/install/install_and_use ${PROJECT_SOURCE_DIR})
add_check(Install.StaticPackageWithoutMpiIsFoundAndWorks ${install_and_use} -DNUMAFORK_MPI=off)
add_check(Install.SharedPackageIsFoundAndWorks ${install_and_use} -DBUILD_SHARED_LIBS=ON
  -DCMAKE_UNITY_BUILD=ON)

# Each public header must compile alone.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/topology/include/*.hpp ${PROJECT_SOURCE_DIR}/sched/include/*.hpp)
add_library(headers-alone OBJECT)
target_link_libraries(headers-alone PRIVATE numafork)
set_property(TARGET headers-alone PROPERTY UNITY_BUILD OFF)
if(TARGET numafork-mpi)
  file(GLOB_RECURSE mpi_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/mpi_bridge/include/*.hpp)
  list(APPEND headers ${mpi_headers})
  target_link_libraries(headers-alone PRIVATE numafork-mpi)
endif()
foreach(header ${headers})
  get_filename_component(name ${header} NAME_WE)
  file(CONFIGURE OUTPUT alone/${name}.cpp CONTENT "#include \"${header}\"\n")
  target_sources(headers-alone PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/alone/${name}.cpp)
endforeach()
