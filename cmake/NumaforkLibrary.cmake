# What the libraries have in common. Users know one as numafork::NAME.
function(numafork_library target name)
  add_library(numafork::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name}
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
endfunction()

# Hidden visibility alone would leave the standard library's templates exported.
function(numafork_export_only_the_interface target)
  set(script ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${script}" LINKER:-Bsymbolic-functions)
  set_property(TARGET ${target} PROPERTY LINK_DEPENDS ${script})
endfunction()
