pkg_check_modules(PAPI REQUIRED IMPORTED_TARGET papi)
pkg_check_modules(VALGRIND REQUIRED valgrind)
pkg_get_variable(VALGRIND_PLATFORM valgrind platform)
pkg_get_variable(VALGRIND_ARCH valgrind arch)
pkg_get_variable(VALGRIND_ADDRESS valgrind valt_load_address)
# Debian's `valgrind` is a script that changes the environment; valgrind.bin is the program.
find_program(VALGRIND_LAUNCHER NAMES valgrind.bin valgrind REQUIRED)
find_file(VALGRIND_PRELOAD "vgpreload_core-${VALGRIND_PLATFORM}.so" REQUIRED
  HINTS "${VALGRIND_PREFIX}/libexec/valgrind" "${VALGRIND_LIBDIR}/valgrind")

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${LIBEXEC}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${LIBEXEC}")

add_library(probes STATIC process.c supervise.c
  counters/counter.c counters/exact.c counters/papi.c counters/probed.c counters/reading.c
  counters/time.c)
target_link_libraries(probes PUBLIC base PkgConfig::PAPI)
target_compile_definitions(probes PRIVATE VALGRIND_LAUNCHER="${VALGRIND_LAUNCHER}")

add_executable(passwatch-workload counters/workload.c)
target_link_libraries(passwatch-workload PRIVATE Threads::Threads)

foreach(source time exact papi)
  add_library(passwatch-${source} MODULE runtime/runtime.c runtime/layout.c runtime/read_${source}.c)
  set_target_properties(passwatch-${source} PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
  # Bound at load, so that no pass pays for resolving the runtime's calls.
  target_compile_options(passwatch-${source} PRIVATE -O2 -ftls-model=initial-exec)
  target_link_options(passwatch-${source} PRIVATE LINKER:-z,now)
  add_dependencies(probes passwatch-${source})
endforeach()
target_link_libraries(passwatch-papi PRIVATE PkgConfig::PAPI)

add_executable(exact-tool exact/tool.c)
set_target_properties(exact-tool PROPERTIES OUTPUT_NAME "passwatch-${VALGRIND_PLATFORM}")
target_include_directories(exact-tool SYSTEM PRIVATE ${VALGRIND_INCLUDE_DIRS})
target_compile_definitions(exact-tool PRIVATE VGO_linux VGA_${VALGRIND_ARCH}
  VGP_${VALGRIND_ARCH}_linux VGPV_${VALGRIND_ARCH}_linux_vanilla)
# Valgrind fixes the callbacks' signatures, and its core runs without a C library.
target_compile_options(exact-tool PRIVATE -O2 -Wno-unused-parameter -fno-builtin
  -fno-stack-protector -fno-strict-aliasing -fno-pie)
target_link_options(exact-tool PRIVATE -static -no-pie -nodefaultlibs -nostartfiles
  LINKER:-u,_start LINKER:-Ttext-segment=${VALGRIND_ADDRESS}
  LINKER:--wrap=vgPlain_di_notify_mmap LINKER:--wrap=sanityCheckIRSB)
find_library(VALGRIND_SUPPORT "gcc-sup-${VALGRIND_PLATFORM}" HINTS ${VALGRIND_LIBRARY_DIRS} REQUIRED)
target_link_libraries(exact-tool PRIVATE ${VALGRIND_LDFLAGS} "${VALGRIND_SUPPORT}")
add_dependencies(probes exact-tool passwatch-workload)

add_library(onnxruntime_hook MODULE onnxruntime/hook.cpp onnxruntime/virtuals.cpp)
target_include_directories(onnxruntime_hook PRIVATE .)
set_target_properties(onnxruntime_hook PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${LIBEXEC}/python")
add_dependencies(probes onnxruntime_hook)

# Plugins are built on first use, against the headers of the compiler that will load them.
foreach(file passwatch_probe.h llvm/plugin.cpp llvm/build.sh gcc/plugin.cpp gcc/build.sh
    python/passwatch_probe.py)
  configure_file(${file} "${LIBEXEC}/${file}" COPYONLY)
endforeach()
file(COPY "${VALGRIND_PRELOAD}" DESTINATION "${LIBEXEC}")
