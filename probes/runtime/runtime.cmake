foreach(source time exact papi)
  add_library(passwatch-${source} MODULE runtime/runtime.c runtime/layout.c runtime/read_${source}.c)
  set_target_properties(passwatch-${source} PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
  # Bound at load, so that no pass pays for resolving the runtime's calls.
  target_compile_options(passwatch-${source} PRIVATE -O2 -ftls-model=initial-exec)
  target_link_options(passwatch-${source} PRIVATE LINKER:-z,now)
  add_dependencies(probes passwatch-${source})
endforeach()
target_link_libraries(passwatch-papi PRIVATE PkgConfig::PAPI)

add_library(onnxruntime_hook MODULE onnxruntime/hook.cpp onnxruntime/virtuals.cpp)
target_include_directories(onnxruntime_hook PRIVATE .)
set_target_properties(onnxruntime_hook PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${LIBEXEC}/python")
add_dependencies(probes onnxruntime_hook)

# Plugins are built on first use, against the headers of the compiler that will load them.
foreach(file passwatch_probe.h llvm/plugin.cpp llvm/build.sh gcc/plugin.cpp gcc/build.sh
    python/passwatch_probe.py uncached/sccache)
  configure_file(${file} "${LIBEXEC}/${file}" COPYONLY)
endforeach()
