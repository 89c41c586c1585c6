include(hooks/hooks.cmake)

# The library passwatch-NAME.so, which reads its counters with the sources after `name`.
function(add_runtime name)
  add_library(passwatch-${name} MODULE runtime/runtime.c runtime/ending.c runtime/layout.c runtime/reader.c runtime/tmpfile.c
    runtime/course.c runtime/state.c ${HOOK_SOURCES} ${ARGN})
  set_target_properties(passwatch-${name} PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
  # Bound at load, so that no pass pays for resolving the runtime's calls.
  target_compile_options(passwatch-${name} PRIVATE -O2 -ftls-model=initial-exec -fno-plt)
  target_link_options(passwatch-${name} PRIVATE LINKER:-z,now)
  add_dependencies(probes passwatch-${name})
endfunction()

add_runtime(time runtime/read_time.c runtime/heap.c)
add_runtime(sampler runtime/read_time.c runtime/heap.c runtime/sampler.c)
add_runtime(idle runtime/read_nothing.c)
add_runtime(papi runtime/read_papi.c)
target_link_libraries(passwatch-papi PRIVATE PkgConfig::PAPI)

add_library(passwatch-tmpfile MODULE runtime/tmpfile.c)
set_target_properties(passwatch-tmpfile PROPERTIES PREFIX "")
add_dependencies(probes passwatch-tmpfile)

# Plugins are built on first use, against the headers of the compiler that will load them.
foreach(file passwatch_probe.h runtime/own_code.h llvm/plugin.cpp llvm/build.sh gcc/plugin.cpp
    gcc/build.sh python/passwatch_probe.py uncached/sccache)
  configure_file(${file} "${LIBEXEC}/${file}" COPYONLY)
endforeach()
