add_library(passwatch-sizer-mlir MODULE sizes/mlir.c)
set_target_properties(passwatch-sizer-mlir PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
target_link_options(passwatch-sizer-mlir PRIVATE LINKER:-z,now)
add_dependencies(probes passwatch-sizer-mlir)

# LLVM's is built when it is first needed, against the headers of the compiler that will load it.
foreach(file runtime/sizer.h sizes/llvm_ir.h sizes/llvm.cpp)
  configure_file(${file} "${LIBEXEC}/${file}" COPYONLY)
endforeach()
