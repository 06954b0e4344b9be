# Defines numafork::hwloc. The name is our own, since many projects ship a Findhwloc.cmake.
find_path(NUMAFORK_HWLOC_INCLUDE_DIR hwloc.h)
find_library(NUMAFORK_HWLOC_LIBRARY hwloc)
mark_as_advanced(NUMAFORK_HWLOC_INCLUDE_DIR NUMAFORK_HWLOC_LIBRARY)

if(NUMAFORK_HWLOC_INCLUDE_DIR)
  file(STRINGS "${NUMAFORK_HWLOC_INCLUDE_DIR}/hwloc.h" _numafork_api
    REGEX "^#define HWLOC_API_VERSION ")
  string(REGEX MATCH "0x[0-9a-fA-F]+" _numafork_api "${_numafork_api}")
  math(EXPR _numafork_major "${_numafork_api} >> 16")
  math(EXPR _numafork_minor "(${_numafork_api} >> 8) & 255")
  set(NumaforkHwloc_VERSION "${_numafork_major}.${_numafork_minor}")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(NumaforkHwloc
  REQUIRED_VARS NUMAFORK_HWLOC_LIBRARY NUMAFORK_HWLOC_INCLUDE_DIR
  VERSION_VAR NumaforkHwloc_VERSION
  REASON_FAILURE_MESSAGE "numafork needs hwloc 2.5 or later (Debian: libhwloc-dev)")

if(NumaforkHwloc_FOUND AND NOT TARGET numafork::hwloc)
  add_library(numafork::hwloc UNKNOWN IMPORTED)
  set_target_properties(numafork::hwloc PROPERTIES
    IMPORTED_LOCATION "${NUMAFORK_HWLOC_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${NUMAFORK_HWLOC_INCLUDE_DIR}")
endif()
