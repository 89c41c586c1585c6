# The folder that is named after the processor has what depends on it. Its prologue.c runs in the
# measuring process, and the rest inside the compiler.
set(machine "${CMAKE_CURRENT_SOURCE_DIR}/hooks/${CMAKE_SYSTEM_PROCESSOR}")
file(GLOB sources CONFIGURE_DEPENDS hooks/*.c "${machine}/prologue.c")
target_sources(probes PRIVATE ${sources})
target_link_libraries(probes PUBLIC "${ZYDIS_LIBRARY}" Threads::Threads)

# What a runtime needs to put hooks into the compiler.
if(EXISTS "${machine}")
  file(GLOB HOOK_SOURCES CONFIGURE_DEPENDS hooks/inside/*.c "${machine}/*.c" python/*.c)
  list(FILTER HOOK_SOURCES EXCLUDE REGEX "/(stubs|prologue)\\.c$")
else()
  target_sources(probes PRIVATE hooks/x86_64/prologue.c) # to link; no hook is ever asked for
endif()
