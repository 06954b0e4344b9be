cmake_minimum_required(VERSION 3.22)
project(numafork VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "A fork/join scheduler for NUMA servers and clusters")

option(NUMAFORK_BUILD_TESTS "Build the tests" OFF)
option(NUMAFORK_BUILD_BENCH "Build the benchmarks" OFF)
option(NUMAFORK_BUILD_EXAMPLES "Build the examples" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(GNUInstallDirs)
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
find_package(Threads REQUIRED)
find_package(NumaforkHwloc 2.5 REQUIRED)

add_library(numafork)
add_library(numafork::numafork ALIAS numafork)
target_compile_features(numafork PUBLIC cxx_std_20)
target_compile_options(numafork PRIVATE -fno-semantic-interposition)
target_link_libraries(numafork PRIVATE numafork::hwloc Threads::Threads ${CMAKE_DL_LIBS})
# Workers run the library's code until the process ends, so dlclose must not unmap it.
target_link_options(numafork PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
set_target_properties(numafork PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

add_subdirectory(topology)
add_subdirectory(sched)
add_subdirectory(tools)
include(NumaforkInstall)

if(NUMAFORK_BUILD_TESTS)
  enable_testing()
endif()
if(NUMAFORK_BUILD_EXAMPLES OR NUMAFORK_BUILD_TESTS OR NUMAFORK_BUILD_BENCH)
  add_subdirectory(examples)
endif()
if(NUMAFORK_BUILD_BENCH)
  add_subdirectory(bench)
endif()
if(NUMAFORK_BUILD_TESTS)
  add_subdirectory(tests)
endif()
