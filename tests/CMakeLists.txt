add_custom_target(test-programs)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE daemon)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit)
  add_dependencies(test-programs ${name})
endforeach()

file(GLOB simulator CONFIGURE_DEPENDS simulator/*.c)
add_executable(simulator-program ${simulator})
target_link_libraries(simulator-program PRIVATE daemon)
set_target_properties(simulator-program PROPERTIES OUTPUT_NAME simulate)
add_dependencies(test-programs simulator-program)

add_executable(generate-store bench/generate_store.c)
target_link_libraries(generate-store PRIVATE daemon)
add_dependencies(test-programs generate-store)

add_executable(time-derive bench/derive.c)
target_link_libraries(time-derive PRIVATE daemon)
add_dependencies(test-programs time-derive)

include(fuzz/fuzz.cmake)

add_library(pmu-stand-in MODULE support/pmu_stand_in.c)
add_dependencies(test-programs pmu-stand-in passwatch)
