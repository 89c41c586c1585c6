# `cmake --install` and the Debian package.
#
# The program finds its helpers in libexec beside itself, so both go to a folder of their own, and bin
# gets a relative link. No installed file names the prefix.
set(here "${CMAKE_CURRENT_LIST_DIR}")

install(TARGETS passwatch DESTINATION lib/passwatch)
install(DIRECTORY "${LIBEXEC}/" DESTINATION lib/passwatch/libexec USE_SOURCE_PERMISSIONS
  PATTERN __pycache__ EXCLUDE)

set(generated "${PROJECT_BINARY_DIR}/install")
file(MAKE_DIRECTORY "${generated}")
file(CREATE_LINK ../lib/passwatch/passwatch "${generated}/passwatch" SYMBOLIC)
install(FILES "${generated}/passwatch" DESTINATION bin)

configure_file("${here}/passwatch.pc.in" "${generated}/passwatch.pc" @ONLY)
install(FILES "${generated}/passwatch.pc" DESTINATION share/pkgconfig)
install(FILES probes/passwatch_probe.h DESTINATION include)

add_custom_command(OUTPUT "${generated}/passwatch.1.gz"
  COMMAND "${here}/manual.sh" "$<TARGET_FILE:passwatch>" "${generated}/passwatch.1"
  COMMAND gzip --force --best --no-name "${generated}/passwatch.1"
  DEPENDS passwatch "${here}/manual.sh" "${here}/passwatch.1.in" VERBATIM)
add_custom_target(manual ALL DEPENDS "${generated}/passwatch.1.gz")
install(FILES "${generated}/passwatch.1.gz" DESTINATION share/man/man1)
install(FILES "${here}/completion.sh" DESTINATION share/bash-completion/completions RENAME passwatch)

install(FILES "${here}/passwatch.service" DESTINATION lib/systemd/system)
install(FILES "${here}/sysusers.conf" DESTINATION lib/sysusers.d RENAME passwatch.conf)
install(FILES "${here}/60-passwatch.conf" DESTINATION share/passwatch)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md "${here}/debian/copyright" DESTINATION share/doc/passwatch)
install(DIRECTORY docs DESTINATION share/doc/passwatch)
# What the manual links to, or tells its reader to copy.
install(DIRECTORY deploy/ci DESTINATION share/doc/passwatch/deploy USE_SOURCE_PERMISSIONS)
install(PROGRAMS deploy/corpus.sh DESTINATION share/doc/passwatch/deploy)
foreach(linked daemon/http/openapi.json probes/passwatch_probe.h probes/python/passwatch_probe.py)
  cmake_path(GET linked PARENT_PATH folder)
  install(FILES ${linked} DESTINATION share/doc/passwatch/${folder})
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The passwatch developers" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "performance-regression service for compiler passes")
set(CPACK_PACKAGE_DESCRIPTION "passwatch builds a compiler on a schedule and counts what each pass costs.
When something gets slower or wrong, it says which commit, pass and model.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
  GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Probe plugins are compiled on first use, so the C++ compiler is needed to run.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "ca-certificates, g++, git, systemd-standalone-sysusers | systemd, tzdata, valgrind")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, llvm-dev, python3, slurm-client")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${here}/debian/postinst" "${here}/debian/prerm")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
