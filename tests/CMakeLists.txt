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
    PROPERTIES TIMEOUT ${hang_limit} LABELS "${labels}")
endfunction()

function(add_check name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${hang_limit} SKIP_RETURN_CODE 77 LABELS "${labels}")
endfunction()

# A program that reaches what the shared library hides.
function(link_insides name)
  target_sources(${name} PRIVATE $<TARGET_OBJECTS:numafork>)
  target_include_directories(${name} PRIVATE
    $<TARGET_PROPERTY:numafork,INCLUDE_DIRECTORIES> ${PROJECT_SOURCE_DIR}/sched/src)
  target_link_libraries(${name} PRIVATE numafork::hwloc Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

set(labels core)  # ./dev ports runs those.
add_suite(topology-tests
  topology/allowance_test.cpp
  topology/machine_test.cpp
  topology/plan_properties_test.cpp
  topology/plan_test.cpp
  topology/settings_test.cpp)
target_link_libraries(topology-tests PRIVATE numafork::hwloc)

add_library(random-program OBJECT
  random/bindings.cpp
  random/loops.cpp
  random/random_program.cpp
  random/tasks.cpp)
target_include_directories(random-program PUBLIC random $<TARGET_PROPERTY:numafork,INCLUDE_DIRECTORIES>)

add_suite(sched-tests
  sched/fork_test.cpp
  sched/join_test.cpp
  sched/neighbours_test.cpp
  sched/pool_test.cpp
  sched/stealing_test.cpp
  sched/stress_test.cpp
  sched/task_group_test.cpp)
target_link_libraries(sched-tests PRIVATE random-program)

add_suite(async-tests
  sched/async_stress_test.cpp
  sched/blocking_test.cpp
  sched/future_test.cpp
  sched/life_cycle_test.cpp
  sched/submit_test.cpp
  sched/task_graph_test.cpp)

find_library(NUMAFORK_MPFR_LIBRARY mpfr REQUIRED)
add_suite(loop-tests
  bindings/c_test.cpp
  sched/algorithms_test.cpp
  sched/board_test.cpp
  sched/exact_sum_test.cpp
  sched/loops_test.cpp
  sched/memory_test.cpp
  sched/reduce_test.cpp
  sched/sort_test.cpp)
target_link_libraries(loop-tests PRIVATE ${NUMAFORK_MPFR_LIBRARY})

set(labels "")

if(CMAKE_CROSSCOMPILING)
  return()
endif()

add_executable(refuse process/refuse.cpp)
add_check(SchedTestsPassWithoutMembarrier refuse membarrier $<TARGET_FILE:sched-tests>)

add_subdirectory(soak)

if(TARGET numafork-mpi)
  add_subdirectory(mpi)
endif()

# A checked program must get no report from a library that was built without the checker.
# No fork is private there.
if(NUMAFORK_TEST_PLAIN_LIBRARIES)
  foreach(suite sched async loop)
    add_check(NoFalseRaceWithThePlainLibrary/${suite} ${CMAKE_COMMAND} -E env
      LD_LIBRARY_PATH=${NUMAFORK_TEST_PLAIN_LIBRARIES} $<TARGET_FILE:${suite}-tests>
      --gtest_filter=-Stealing.PrivateTasks*)
  endforeach()
endif()

# The rest limit memory, replace operator new or run other programs, which sanitizers do not survive.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  return()
endif()

add_suite(deep-tree-test sched/deep_tree_test.cpp)
add_check(DemoFindsThePublishedCounts uts-demo)

add_executable(inside-tests sched/inside_test.cpp)
link_insides(inside-tests)
target_link_libraries(inside-tests PRIVATE GTest::gtest_main)
add_check(InsidesFollowTheTopology inside-tests)

# Fused and reordered arithmetic must not make the bits depend on the schedule.
add_executable(fast-math-test sched/reduce_test.cpp)
target_link_libraries(fast-math-test PRIVATE test-support GTest::gtest_main)
target_compile_options(fast-math-test PRIVATE -O3 -march=native -ffast-math)
add_check(ReductionsAreReproducibleWithFastMath fast-math-test --gtest_filter=SameBits.*)

add_subdirectory(process)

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

# The first also compiles each source file alone.
foreach(variants "" mpi+fortran mpi+fortran+shared)
  string(REPLACE + ";" words "${variants}")
  add_check(Install.WorksEveryWay/${variants} ${CMAKE_CURRENT_SOURCE_DIR}/install/install_and_use
    ${PROJECT_SOURCE_DIR} ${words})
endforeach()
foreach(way add_subdirectory FetchContent)
  add_check(Install.AsASubproject/${way} ${CMAKE_CURRENT_SOURCE_DIR}/install/use_as_subproject
    ${PROJECT_SOURCE_DIR} ${way})
endforeach()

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
