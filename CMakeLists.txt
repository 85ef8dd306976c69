# SPDX-License-Identifier: MIT
#
# The libraries alone, for a project that takes them by FetchContent or add_subdirectory().
# It defines the targets that find_package(pmuuser) does. "make" builds everything else.

cmake_minimum_required(VERSION 3.18)

file(STRINGS uapi/pmuuser_release.h release REGEX "define PMUUSER_RELEASE ")
string(REGEX MATCH "[0-9]+(\\.[0-9]+)+" release "${release}")
project(pmuuser VERSION ${release} LANGUAGES C ASM)

file(STRINGS lib/sources.mk settings REGEX "^[A-Z_]+ = ")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS lib/sources.mk)
foreach(setting IN LISTS settings)
  string(REGEX MATCH "^([A-Z_]+) = (.*)" setting "${setting}")
  string(REPLACE " " ";" ${CMAKE_MATCH_1} "${CMAKE_MATCH_2}")
endforeach()

file(GLOB_RECURSE lib_sources CONFIGURE_DEPENDS ${LIB_FOLDER}/*.[cS])
file(GLOB_RECURSE profile_sources CONFIGURE_DEPENDS ${PROFILE_FOLDER}/*.[cS])
list(REMOVE_ITEM lib_sources ${profile_sources})

function(pmuuser_library name)
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${ARGN})
  target_include_directories(${name} PRIVATE ${LIB_INCLUDES})
  target_compile_definitions(${name} PRIVATE ${LIB_DEFINES})
  # A read must be as cheap in a project's debug build as in its release.
  target_compile_options(${name} PRIVATE ${LIB_FLAGS} -O2)
  foreach(folder IN LISTS LIB_QUOTE_INCLUDES)
    target_compile_options(${name} PRIVATE "-iquote${PROJECT_SOURCE_DIR}/${folder}")
  endforeach()
endfunction()

pmuuser_library(pmuuser ${lib_sources})
target_include_directories(pmuuser SYSTEM INTERFACE lib/include bindings/cpp)
target_link_libraries(pmuuser PUBLIC ${LIB_LINK_FLAGS})
add_library(pmuuser::pmuuser ALIAS pmuuser)
add_library(pmuuser::static ALIAS pmuuser)

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(PMUUSER_PROFILE QUIET IMPORTED_TARGET GLOBAL ${PROFILE_LIBRARIES})
endif()
if(NOT PMUUSER_PROFILE_FOUND)
  list(JOIN PROFILE_PACKAGES " " packages)
  message(STATUS "Leaving out pmuuser::profile. On Debian or Ubuntu: sudo apt install pkg-config ${packages}")
  return()
endif()

if(CMAKE_C_COMPILER_TARGET)
  set(target_option --target=${CMAKE_C_COMPILER_TARGET})
endif()
if(CMAKE_SYSROOT)
  list(APPEND target_option --sysroot=${CMAKE_SYSROOT})
endif()
add_custom_command(OUTPUT ${PROFILE_HEADER}
  COMMAND sh ${PROJECT_SOURCE_DIR}/${PROFILE_HEADER_SCRIPT} ${CMAKE_C_COMPILER} ${CMAKE_C_COMPILER_ARG1}
    ${target_option} > ${PROFILE_HEADER}
  VERBATIM)
pmuuser_library(pmuuser-profile ${profile_sources} ${PROJECT_BINARY_DIR}/${PROFILE_HEADER})
target_include_directories(pmuuser-profile PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(pmuuser-profile PUBLIC pmuuser PRIVATE PkgConfig::PMUUSER_PROFILE ${PROFILE_LINK_FLAGS})
add_library(pmuuser::profile ALIAS pmuuser-profile)

find_library(PMUUSER_RUST_DEMANGLER ${PROFILE_OPTIONAL_ARCHIVE})
if(PMUUSER_RUST_DEMANGLER)
  target_link_libraries(pmuuser-profile PRIVATE ${PMUUSER_RUST_DEMANGLER})
  target_link_options(pmuuser-profile INTERFACE -u${PROFILE_OPTIONAL_SYMBOL})
endif()
