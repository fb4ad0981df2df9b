# Builds the examples against an installed Hierax:
#     cmake -S examples -B /tmp/examples -D CMAKE_PREFIX_PATH=PREFIX && cmake --build /tmp/examples
cmake_minimum_required(VERSION 3.13)
project(HieraxExamples C)
find_package(Hierax 0.2 REQUIRED)

foreach(name builtin callback galerkin)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} Hierax::hierax m)
endforeach()

add_executable(treecode treecode.c)
target_link_libraries(treecode Hierax::comm m)

if(TARGET Hierax::fortran)
  enable_language(Fortran)
  find_package(MPI REQUIRED Fortran)
  add_executable(fortran fortran.f90)
  target_link_libraries(fortran Hierax::fortran MPI::MPI_Fortran)
endif()
