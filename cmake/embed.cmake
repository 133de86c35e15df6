# Compiles text files into `target`, as
#   const std::map<std::string, std::string_view>& quarry::FUNCTION();
# which gives each file's text by its name.
function(quarry_embed target function)
  set(entries "")
  foreach(file IN LISTS ARGN)
    file(READ ${file} text)
    cmake_path(GET file FILENAME name)
    string(APPEND entries "{\"${name}\", R\"quarry_embed(${text})quarry_embed\"},\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cc)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <map>
#include <string>
#include <string_view>
namespace quarry {
const std::map<std::string, std::string_view>& @function@() {
  static const std::map<std::string, std::string_view> files = {@entries@};
  return files;
}
}
]])
  target_sources(${target} PRIVATE ${source})
endfunction()
