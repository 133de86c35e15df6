# A user's project, which test_install.py builds against an installed Quarry.
cmake_minimum_required(VERSION 3.24)
project(Outside LANGUAGES C CXX)
find_package(Quarry 0.1 CONFIG REQUIRED)

add_executable(learn learn.cc)
target_link_libraries(learn PRIVATE quarry::session)
add_executable(remote_seat remote_seat.cc)
target_link_libraries(remote_seat PRIVATE quarry::client)
