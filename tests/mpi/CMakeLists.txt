set(local_mpirun ${PROJECT_SOURCE_DIR}/tools/local-mpirun ${MPIEXEC_EXECUTABLE})

add_library(mpi-support INTERFACE)
target_link_libraries(mpi-support INTERFACE test-support numafork-mpi)

add_executable(mpi-tests c_test.cpp cluster_test.cpp failure_test.cpp main.cpp reduce_test.cpp)
target_link_libraries(mpi-tests PRIVATE mpi-support)
foreach(ranks 1 2 3 4 7)
  add_check(Mpi.Ranks/${ranks} ${local_mpirun} ${ranks} $<TARGET_FILE:mpi-tests>)
  # MPI libraries leak.
  set_property(TEST Mpi.Ranks/${ranks} PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
  set_property(TEST Mpi.Ranks/${ranks} PROPERTY LABELS core)
endforeach()

if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  return()
endif()

set(only --gtest_also_run_disabled_tests --gtest_filter)
add_check(Mpi.HugeResult ${local_mpirun} 2 $<TARGET_FILE:mpi-tests> ${only}=*Huge*)
add_check(Mpi.DemoFindsThePublishedAnswers ${local_mpirun} 3 $<TARGET_FILE:cluster-demo>)
add_check(Mpi.AMissingCodecGivesOneShortError
  ${CMAKE_CURRENT_SOURCE_DIR}/check_missing_codec ${PROJECT_SOURCE_DIR} ${MPI_CXX_COMPILER})

foreach(app_and_size "barnes_hut;3000" "cg;21" "transport;10")
  list(POP_FRONT app_and_size app)
  add_check(MiniApp.IsRightWithTheSameBitsOnAnyRanks/${app} ${CMAKE_CURRENT_SOURCE_DIR}/check_same_bits
    ${local_mpirun} $<TARGET_FILE:${app}> ${app_and_size})
endforeach()
foreach(example heat-c heat-fortran)
  if(TARGET ${example})
    add_check(Example/${example} ${local_mpirun} 3 $<TARGET_FILE:${example}>)
    set_property(TEST Example/${example} PROPERTY LABELS core)
  endif()
endforeach()

add_executable(mpi-probe probe.cpp)
target_link_libraries(mpi-probe PRIVATE mpi-support)
add_check(Mpi.JobsStartDivideCoresAndEnd ${CMAKE_CURRENT_SOURCE_DIR}/check_jobs
  ${local_mpirun} $<TARGET_FILE:mpi-probe> $<TARGET_FILE:numafork-info>)

add_executable(mpi-fast-math-test main.cpp reduce_test.cpp)
target_link_libraries(mpi-fast-math-test PRIVATE mpi-support)
target_compile_options(mpi-fast-math-test PRIVATE -O3 -march=native -ffast-math)
add_check(Mpi.SameBitsWithFastMath ${local_mpirun} 3 $<TARGET_FILE:mpi-fast-math-test>)

add_check(Mpi.TwoNodesOverTcp ${CMAKE_CURRENT_SOURCE_DIR}/two_nodes
  ${MPIEXEC_EXECUTABLE} 2 $<TARGET_FILE:mpi-tests> ${only}=-*Huge*)
