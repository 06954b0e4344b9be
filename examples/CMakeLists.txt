find_library(NUMAFORK_NETTLE_LIBRARY nettle REQUIRED)
find_path(NUMAFORK_NETTLE_INCLUDE_DIR nettle/sha1.h REQUIRED)

add_library(numafork-uts INTERFACE)
target_include_directories(numafork-uts INTERFACE . ${NUMAFORK_NETTLE_INCLUDE_DIR})
target_link_libraries(numafork-uts INTERFACE ${NUMAFORK_NETTLE_LIBRARY})

add_executable(uts-demo uts_demo.cpp)
target_link_libraries(uts-demo PRIVATE numafork numafork-uts)
