# Only the translator takes profiles, and it runs on x86-64.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_library(passwatch-python MODULE profile/python/stubs.c)
  set_target_properties(passwatch-python PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
  # A jump to a stub would open no node of the call tree.
  target_compile_options(passwatch-python PRIVATE -O2 -fno-optimize-sibling-calls)
  target_link_options(passwatch-python PRIVATE LINKER:-z,now)
  add_dependencies(probes passwatch-python)
endif()
