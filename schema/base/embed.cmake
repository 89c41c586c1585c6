# Writes the C file that defines EMBEDDED_FILES (see embedded.h) from the given source paths.
# A file from outside the tree is given by its absolute path, and is known by its name alone.
function(embed_files output)
  set(definitions "")
  set(entries "")
  set(sources "")
  foreach(path IN LISTS ARGN)
    get_filename_component(source "${path}" ABSOLUTE BASE_DIR "${PROJECT_SOURCE_DIR}")
    if(IS_ABSOLUTE "${path}")
      get_filename_component(path "${path}" NAME)
    endif()
    string(MAKE_C_IDENTIFIER "embedded_${path}" symbol)
    list(APPEND sources "${source}")
    string(APPEND definitions
      "__asm__(\".pushsection .rodata; ${symbol}: .incbin \\\"${source}\\\"; .byte 0; .popsection\");\n"
      "extern const char ${symbol}[] __attribute__((visibility(\"hidden\")));\n")
    string(APPEND entries "    {\"${path}\", ${symbol}},\n")
  endforeach()
  file(CONFIGURE OUTPUT "${output}" @ONLY CONTENT
    "#include \"schema/base/embedded.h\"\n${definitions}const EmbeddedFile EMBEDDED_FILES[] = {\n${entries}    {0, 0},\n};\n")
  set_source_files_properties("${output}" PROPERTIES OBJECT_DEPENDS "${sources}")
endfunction()
