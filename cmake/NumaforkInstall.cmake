include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/numafork")

install(TARGETS numafork EXPORT numafork-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS numafork-info)
install(DIRECTORY topology/include/ sched/include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT numafork-targets NAMESPACE numafork:: DESTINATION ${package_dir})

if(TARGET numafork-mpi)
  install(TARGETS numafork-mpi EXPORT numafork-mpi-targets
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY mpi_bridge/include/ TYPE INCLUDE)
  install(EXPORT numafork-mpi-targets NAMESPACE numafork:: DESTINATION ${package_dir})
endif()

get_target_property(numafork_type numafork TYPE)
configure_file(cmake/numafork-config.cmake.in numafork-config.cmake @ONLY)
write_basic_package_version_file(numafork-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  "${PROJECT_BINARY_DIR}/numafork-config.cmake"
  "${PROJECT_BINARY_DIR}/numafork-config-version.cmake"
  cmake/FindNumaforkHwloc.cmake
  DESTINATION ${package_dir})
