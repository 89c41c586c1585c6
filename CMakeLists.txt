cmake_minimum_required(VERSION 3.20)
project(passwatch VERSION 0.1.0 LANGUAGES C CXX)

option(PASSWATCH_SANITIZE "Build the programs with ASan and UBSan" OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow)
add_compile_definitions(_GNU_SOURCE PASSWATCH_VERSION="${PROJECT_VERSION}")
add_link_options(LINKER:--as-needed)
include_directories("${PROJECT_SOURCE_DIR}")

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(BASE REQUIRED IMPORTED_TARGET glib-2.0>=2.72 jansson)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.37)
pkg_check_modules(SERVICE REQUIRED IMPORTED_TARGET libuv libcurl libmicrohttpd libsystemd yaml-0.1)
find_library(CSV_LIBRARY csv REQUIRED)

# What passwatch starts or loads into a compiler lies beside it, in this folder.
set(LIBEXEC "${PROJECT_BINARY_DIR}/libexec")

# Code that runs in passwatch's own processes. Code that runs inside a compiler never links this.
add_library(base INTERFACE)
target_link_libraries(base INTERFACE PkgConfig::BASE m)
if(PASSWATCH_SANITIZE)
  target_compile_options(base INTERFACE -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(base INTERFACE -fsanitize=address,undefined)
endif()

function(add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${name}/*.c")
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC base ${ARGN})
endfunction()

include(schema/base/embed.cmake)
file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
  schema/*.sql passes/*.yaml daemon/*.yaml daemon/*.json daemon/*.sh
  passes/generate/constructs/* reports/render/web/assets/* reports/render/web/templates/*)
find_file(DYGRAPHS dygraph.min.js PATHS /usr/share/javascript/dygraphs REQUIRED)
embed_files("${PROJECT_BINARY_DIR}/embedded_files.c" ${embedded} "${DYGRAPHS}")

add_layer(schema PkgConfig::SQLITE "${CSV_LIBRARY}")
target_sources(schema PRIVATE "${PROJECT_BINARY_DIR}/embedded_files.c")
add_layer(reports schema)
add_subdirectory(probes)
add_layer(passes probes schema)
include(passes/models/onnx.cmake)
file(MAKE_DIRECTORY "${LIBEXEC}/python")
file(GLOB scripts CONFIGURE_DEPENDS passes/compile/drivers/*.py passes/checks/runners/python/*.py)
foreach(script ${scripts})
  configure_file("${script}" "${LIBEXEC}/python/" COPYONLY)
endforeach()
include(passes/tensors/tensors.cmake)
add_layer(daemon passes reports PkgConfig::SERVICE)
# Cached plugins and stored counts hold for one state of the probes, also between two releases.
file(GLOB_RECURSE probe_sources CONFIGURE_DEPENDS probes/* passes/compile/drivers/*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${probe_sources})
foreach(source ${probe_sources})
  file(SHA256 "${source}" digest)
  string(SHA256 probes_digest "${probes_digest}${digest}")
endforeach()
set_source_files_properties(daemon/build/toolchain.c PROPERTIES
  COMPILE_DEFINITIONS PROBES_VERSION="${PROJECT_VERSION}-${probes_digest}")

add_executable(passwatch-measure passes/main.c)
target_link_libraries(passwatch-measure PRIVATE passes)
set_target_properties(passwatch-measure PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${LIBEXEC}")

add_executable(passwatch daemon/main.c)
target_link_libraries(passwatch PRIVATE daemon)
add_dependencies(passwatch passwatch-measure)
if(TARGET passwatch-hdf5)
  add_dependencies(passwatch passwatch-hdf5)
endif()

include(deploy/install/install.cmake)
add_subdirectory(tests EXCLUDE_FROM_ALL)
