if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()

enable_language(ASM)
file(GLOB translator_sources CONFIGURE_DEPENDS exact/*.c exact/*.S)
list(FILTER translator_sources EXCLUDE REGEX "/read_exact\\.c$")
add_executable(translator ${translator_sources})
set_target_properties(translator PROPERTIES OUTPUT_NAME passwatch-exact)
# kernel.h says why it uses no vector register and no thread-local storage, and addresses.h why it
# lies where it does. It is optimised in every kind of build, since tests run whole compilers on it.
target_compile_options(translator PRIVATE -O2 -flto -fno-pie -mgeneral-regs-only
  -fno-stack-protector -fcf-protection=none -fno-strict-aliasing -U_FORTIFY_SOURCE)
set_source_files_properties(exact/strings.c PROPERTIES COMPILE_OPTIONS "-fno-lto;-ffreestanding")
target_link_options(translator PRIVATE -O2 -flto -no-pie LINKER:-z,now
  LINKER:-Ttext-segment=0x7e000000)
target_link_libraries(translator PRIVATE "${ZYDIS_LIBRARY}")
target_compile_definitions(probes PRIVATE HAS_TRANSLATOR)
add_dependencies(probes translator)
add_runtime(exact exact/read_exact.c)
target_sources(passwatch-exact PRIVATE python/stubs.c)
