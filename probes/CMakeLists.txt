pkg_check_modules(PAPI REQUIRED IMPORTED_TARGET papi)
pkg_check_modules(ELFUTILS REQUIRED IMPORTED_TARGET libdw libelf libzstd)
pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${LIBEXEC}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${LIBEXEC}")

# What runs in passwatch's own processes. The other folders run inside a compiler.
file(GLOB sources CONFIGURE_DEPENDS process/*.c counters/*.c symbols/*.c)
list(FILTER sources EXCLUDE REGEX "/workload\\.c$")
add_library(probes STATIC ${sources})
target_link_libraries(probes PUBLIC base PkgConfig::PAPI PkgConfig::ELFUTILS PkgConfig::SECCOMP
  "${IBERTY_LIBRARY}")

add_executable(passwatch-workload counters/workload.c)
target_link_libraries(passwatch-workload PRIVATE Threads::Threads)
add_dependencies(probes passwatch-workload)

include(runtime/runtime.cmake)
include(sizes/sizes.cmake)
include(exact/exact.cmake)
include(valgrind/valgrind.cmake)
