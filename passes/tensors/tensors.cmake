# ONNX's sequences and optionals, and the program that speaks HDF5.
add_custom_command(
  OUTPUT "${generated}/container.pb-c.c" "${generated}/container.pb-c.h"
  COMMAND "${PROTOC}" "--proto_path=${CMAKE_CURRENT_LIST_DIR}"
          "--proto_path=${ONNX_PROTO_FOLDER}" "--c_out=${generated}" container.proto
  DEPENDS "${CMAKE_CURRENT_LIST_DIR}/container.proto"
  VERBATIM)
target_sources(onnx_proto PRIVATE "${generated}/container.pb-c.c")

pkg_check_modules(HDF5 IMPORTED_TARGET hdf5)
if(HDF5_FOUND)
  add_executable(passwatch-hdf5 "${CMAKE_CURRENT_LIST_DIR}/hdf5/main.c")
  target_link_libraries(passwatch-hdf5 PRIVATE passes PkgConfig::HDF5)
  set_target_properties(passwatch-hdf5 PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${LIBEXEC}")
endif()
