find_library(NUMAFORK_NETTLE_LIBRARY nettle REQUIRED)
find_path(NUMAFORK_NETTLE_INCLUDE_DIR nettle/sha1.h REQUIRED)

add_library(numafork-uts INTERFACE)
target_include_directories(numafork-uts INTERFACE . ${NUMAFORK_NETTLE_INCLUDE_DIR})
target_link_libraries(numafork-uts INTERFACE ${NUMAFORK_NETTLE_LIBRARY})

add_executable(uts-demo uts_demo.cpp)
target_link_libraries(uts-demo PRIVATE numafork numafork-uts)

# Each of these checks its own answer.
foreach(name fixed_thread_pool leibniz_pi named_workers recursive_sums tiled_cholesky)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE numafork)
  if(NUMAFORK_BUILD_TESTS)
    add_test(NAME Example/${name} COMMAND ${name})
  endif()
endforeach()

if(TARGET numafork-mpi)
  add_executable(cluster-demo cluster_demo.cpp)
  target_link_libraries(cluster-demo PRIVATE numafork-mpi numafork-uts)

  set(mini_apps barnes_hut cg transport)
  set(mini_apps ${mini_apps} PARENT_SCOPE)
  foreach(app ${mini_apps})
    add_executable(${app} mini_apps/${app}.cpp)
    target_link_libraries(${app} PRIVATE numafork-mpi)
  endforeach()

  add_executable(heat-c heat.c)
  target_link_libraries(heat-c PRIVATE numafork-mpi m)
  if(TARGET numafork-fortran)
    add_executable(heat-fortran heat.f90)
    target_link_libraries(heat-fortran PRIVATE numafork-fortran MPI::MPI_Fortran)
  endif()
endif()
