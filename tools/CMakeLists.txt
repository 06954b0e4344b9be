add_executable(numafork-info drawing.cpp numafork_info.cpp)
target_link_libraries(numafork-info PRIVATE numafork nlohmann_json::nlohmann_json)
target_compile_definitions(numafork-info PRIVATE NUMAFORK_VERSION="${PROJECT_VERSION}")

if(NUMAFORK_INSTALL)
  file(RELATIVE_PATH to_library "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_property(TARGET numafork-info APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${to_library}")
endif()

if(TARGET numafork-mpi)
  target_sources(numafork-info PRIVATE job_table.cpp)
  target_link_libraries(numafork-info PRIVATE numafork-mpi)
  target_compile_definitions(numafork-info PRIVATE NUMAFORK_HAS_MPI)
endif()

add_executable(numafork-merge numafork_merge.cpp)
target_link_libraries(numafork-merge PRIVATE nlohmann_json::nlohmann_json)
