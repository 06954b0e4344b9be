include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/numafork")
get_target_property(numafork_type numafork TYPE)
file(RELATIVE_PATH pc_headers "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")

# A library, with its files for find_package and pkg-config.
function(numafork_install target pc_subfolder pc_requires pc_libraries)
  install(TARGETS ${target} EXPORT ${target}-targets
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}${pc_subfolder})
  install(EXPORT ${target}-targets NAMESPACE numafork:: DESTINATION ${package_dir})
  configure_file(cmake/numafork.pc.in ${target}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${target}.pc" DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# A static library leaves its own dependencies for the program to link, which may be C or Fortran.
set(dependencies "")
if(numafork_type STREQUAL "STATIC_LIBRARY")
  set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
  list(FILTER cxx_runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m)$")
  list(JOIN cxx_runtime " -l" cxx_runtime)
  cmake_path(GET NUMAFORK_HWLOC_LIBRARY PARENT_PATH hwloc_dir)
  set(dependencies "-L${hwloc_dir} -lhwloc -l${cxx_runtime} -ldl -pthread")
endif()

numafork_install(numafork "" "" "${dependencies}")
install(DIRECTORY topology/include/ sched/include/ TYPE INCLUDE)
install(FILES bindings/c/include/numafork.h TYPE INCLUDE)
install(TARGETS numafork-info numafork-merge)
install(FILES LICENSE TYPE DOC)

set(fortran_requires numafork)
if(TARGET numafork-mpi)
  numafork_install(numafork-mpi "" numafork "")
  install(DIRECTORY mpi_bridge/include/ TYPE INCLUDE)
  set(fortran_requires numafork-mpi)
endif()

# Not in the include folder itself, which pkg-config may leave out and gfortran does not search.
if(TARGET numafork-fortran)
  numafork_install(numafork-fortran /numafork/fortran ${fortran_requires} "")
  install(DIRECTORY "$<TARGET_PROPERTY:numafork-fortran,Fortran_MODULE_DIRECTORY>/"
    DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/numafork/fortran)
endif()

configure_file(cmake/numafork-config.cmake.in numafork-config.cmake @ONLY)
write_basic_package_version_file(numafork-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  "${PROJECT_BINARY_DIR}/numafork-config.cmake"
  "${PROJECT_BINARY_DIR}/numafork-config-version.cmake"
  cmake/FindNumaforkHwloc.cmake
  DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The numafork project")
  set(CPACK_PACKAGE_VENDOR "${CPACK_PACKAGE_CONTACT}")
  set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  if(numafork_type STREQUAL "STATIC_LIBRARY")
    set(CPACK_DEBIAN_PACKAGE_DEPENDS libhwloc-dev)
  endif()
  include(CPack)
endif()
