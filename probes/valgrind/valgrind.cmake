# The fallback, which is built where Valgrind is installed.
pkg_check_modules(VALGRIND valgrind)
if(NOT VALGRIND_FOUND)
  return()
endif()
pkg_get_variable(VALGRIND_PLATFORM valgrind platform)
pkg_get_variable(VALGRIND_ARCH valgrind arch)
pkg_get_variable(VALGRIND_ADDRESS valgrind valt_load_address)
# Debian's `valgrind` is a script that changes the environment; valgrind.bin is the program.
find_program(VALGRIND_LAUNCHER NAMES valgrind.bin valgrind REQUIRED)
find_file(VALGRIND_PRELOAD "vgpreload_core-${VALGRIND_PLATFORM}.so" REQUIRED
  HINTS "${VALGRIND_PREFIX}/libexec/valgrind" "${VALGRIND_LIBDIR}/valgrind")
target_compile_definitions(probes PRIVATE VALGRIND_LAUNCHER="${VALGRIND_LAUNCHER}")

add_executable(valgrind-tool valgrind/tool.c)
set_target_properties(valgrind-tool PROPERTIES OUTPUT_NAME "passwatch-${VALGRIND_PLATFORM}")
target_include_directories(valgrind-tool SYSTEM PRIVATE ${VALGRIND_INCLUDE_DIRS})
target_compile_definitions(valgrind-tool PRIVATE VGO_linux VGA_${VALGRIND_ARCH}
  VGP_${VALGRIND_ARCH}_linux VGPV_${VALGRIND_ARCH}_linux_vanilla)
# Valgrind fixes the callbacks' signatures, and its core runs without a C library.
target_compile_options(valgrind-tool PRIVATE -O2 -Wno-unused-parameter -fno-builtin
  -fno-stack-protector -fno-strict-aliasing -fno-pie)
target_link_options(valgrind-tool PRIVATE -static -no-pie -nodefaultlibs -nostartfiles
  LINKER:-u,_start LINKER:-Ttext-segment=${VALGRIND_ADDRESS}
  LINKER:--wrap=vgPlain_di_notify_mmap LINKER:--wrap=sanityCheckIRSB)
find_library(VALGRIND_SUPPORT "gcc-sup-${VALGRIND_PLATFORM}" HINTS ${VALGRIND_LIBRARY_DIRS} REQUIRED)
target_link_libraries(valgrind-tool PRIVATE ${VALGRIND_LDFLAGS} "${VALGRIND_SUPPORT}")
add_dependencies(probes valgrind-tool)
file(COPY "${VALGRIND_PRELOAD}" DESTINATION "${LIBEXEC}")

add_runtime(valgrind valgrind/read_valgrind.c)
