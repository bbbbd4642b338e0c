cmake_minimum_required(VERSION 3.20...4.0)
project(zfree LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c
          "from importlib.metadata import distribution as d; print(d('cmeel-eigen').locate_file('cmeel.prefix'))"
  OUTPUT_VARIABLE eigen_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(Eigen3 3.4 CONFIG REQUIRED HINTS "${eigen_prefix}")

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
  set(ZFREE_LEVELS baseline avx2 avx512 CACHE STRING "The instruction levels to build")
else()
  set(ZFREE_LEVELS baseline CACHE STRING "The instruction levels to build")
endif()
set(flags_avx2 -march=x86-64-v3)
set(flags_avx512 -march=x86-64-v4)
# Without these, GCC 12 copies a 32-byte vector in halves, and reading it back stalls.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-mmove-max=256 has_move_max)
if(has_move_max)
  list(APPEND flags_avx2 -mmove-max=256 -mstore-max=256)
  list(APPEND flags_avx512 -mmove-max=512 -mstore-max=512)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # Its own AVX-512 headers set off these warnings.
  list(APPEND flags_avx512 -Wno-uninitialized -Wno-maybe-uninitialized)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12.2 can rewrite a loop's addresses from a base of zero, take that for a null pointer, and
  # then delete every call of the function.
  add_compile_options(-fno-delete-null-pointer-checks)
endif()

add_compile_options(-Wall -Wextra -fno-math-errno)
include_directories(cpp)

# Each module exports its entry point alone, so that one level never calls another's code.
function(add_extension name)
  Python_add_library(${name} MODULE WITH_SOABI ${ARGN})
  target_link_libraries(${name} PRIVATE pybind11::headers Threads::Threads)
  if(APPLE)
    target_link_options(${name} PRIVATE "LINKER:-exported_symbol,_PyInit_${name}")
  else()
    target_link_options(${name} PRIVATE
                        "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cpp/bindings/exports.map")
  endif()
  install(TARGETS ${name} DESTINATION zfree/_native)
endfunction()

add_extension(_cpu cpp/bindings/cpu.cpp)

# Code that never sees Eigen is compiled once, and linked into every level's module.
file(GLOB portable_sources CONFIGURE_DEPENDS cpp/common/*.cpp cpp/text/*.cpp cpp/bindings/*.cpp)
list(FILTER portable_sources EXCLUDE REGEX "/(cpu|module)\\.cpp$")
add_library(portable OBJECT ${portable_sources})
target_link_libraries(portable PRIVATE pybind11::headers Python::Module)

file(GLOB_RECURSE tuned_sources CONFIGURE_DEPENDS cpp/embedding/*.cpp cpp/score/*.cpp cpp/graph/*.cpp)
foreach(level IN LISTS ZFREE_LEVELS)
  add_extension(_${level} ${tuned_sources} cpp/bindings/module.cpp)
  target_compile_options(_${level} PRIVATE ${flags_${level}})
  target_compile_definitions(_${level} PRIVATE ZFREE_MODULE=_${level} EIGEN_DONT_PARALLELIZE)
  target_link_libraries(_${level} PRIVATE portable Eigen3::Eigen)
endforeach()
