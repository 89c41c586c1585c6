# libFuzzer targets, for builds with Clang. Each compiles the parsers again, with coverage.
if(NOT CMAKE_C_COMPILER_ID STREQUAL "Clang")
  return()
endif()
add_custom_target(fuzzers)

file(GLOB parsers CONFIGURE_DEPENDS
  "${PROJECT_SOURCE_DIR}/passes/models/*.c" "${PROJECT_SOURCE_DIR}/passes/checks/rules/*.c"
  "${PROJECT_SOURCE_DIR}/passes/tensors/datum.c" "${PROJECT_SOURCE_DIR}/passes/tensors/compare.c"
  "${PROJECT_SOURCE_DIR}/passes/tensors/npy.c" "${PROJECT_SOURCE_DIR}/schema/base/files.c"
  "${PROJECT_SOURCE_DIR}/passes/tensors/onnx_data.c"
  "${PROJECT_SOURCE_DIR}/daemon/config/cron.c")
add_library(fuzzed OBJECT ${parsers})
target_compile_options(fuzzed PUBLIC -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_link_options(fuzzed PUBLIC -fsanitize=fuzzer,address,undefined)
target_link_libraries(fuzzed PUBLIC schema onnx_proto)

file(GLOB fuzz_targets CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/*.c")
foreach(source IN LISTS fuzz_targets)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE fuzzed)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY fuzz)
  add_dependencies(fuzzers ${name})
endforeach()
