file(GLOB sources CONFIGURE_DEPENDS hooks/*.c)
target_sources(probes PRIVATE ${sources})
target_link_libraries(probes PUBLIC "${ZYDIS_LIBRARY}" Threads::Threads)

# What a runtime needs to put hooks into the compiler.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  file(GLOB HOOK_SOURCES CONFIGURE_DEPENDS hooks/inside/*.c python/*.c)
  list(FILTER HOOK_SOURCES EXCLUDE REGEX "/stubs\\.c$")
endif()
