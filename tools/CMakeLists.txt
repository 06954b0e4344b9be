find_package(nlohmann_json 3.9 QUIET)
if(NOT nlohmann_json_FOUND)
  message(FATAL_ERROR "numafork-info needs nlohmann/json 3.9 or later (Debian: nlohmann-json3-dev)")
endif()

add_executable(numafork-info numafork_info.cpp)
target_link_libraries(numafork-info PRIVATE numafork nlohmann_json::nlohmann_json)
target_compile_definitions(numafork-info PRIVATE NUMAFORK_VERSION="${PROJECT_VERSION}")

file(RELATIVE_PATH to_library "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_property(TARGET numafork-info APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${to_library}")

if(TARGET numafork-mpi)
  target_sources(numafork-info PRIVATE job_table.cpp)
  target_link_libraries(numafork-info PRIVATE numafork-mpi)
  target_compile_definitions(numafork-info PRIVATE NUMAFORK_HAS_MPI)
endif()
