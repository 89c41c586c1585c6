# C structs for ONNX, generated from the system's onnx.proto.
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(PROTOC protoc REQUIRED)
find_path(ONNX_PROTO_FOLDER onnx.proto PATH_SUFFIXES onnx REQUIRED)

set(generated "${PROJECT_BINARY_DIR}/onnx")
file(MAKE_DIRECTORY "${generated}")
add_custom_command(
  OUTPUT "${generated}/onnx.pb-c.c" "${generated}/onnx.pb-c.h"
  COMMAND "${PROTOC}" "--proto_path=${ONNX_PROTO_FOLDER}" "--c_out=${generated}" onnx.proto
  DEPENDS "${ONNX_PROTO_FOLDER}/onnx.proto"
  VERBATIM)
add_library(onnx_proto STATIC "${generated}/onnx.pb-c.c")
target_include_directories(onnx_proto SYSTEM PUBLIC "${generated}")
target_link_libraries(onnx_proto PUBLIC PkgConfig::PROTOBUF_C)
target_link_libraries(passes PUBLIC onnx_proto)
