include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

# Debian ships Vega as its separate modules, which page.js puts together.
set(QUARRY_VEGA_DIR /usr/share/javascript/vega CACHE PATH
    "Debian's libjs-vega, or the node_modules folder that `npm install vega@5` makes")
set(modules util canvas time format loader statistics dataflow expression event-selector scale
            scenegraph selections? functions runtime parser view transforms view-transforms encode)
file(GLOB available ${QUARRY_VEGA_DIR}/vega-*.min.js ${QUARRY_VEGA_DIR}/vega-*/build/vega-*.min.js)
foreach(module IN LISTS modules)
  set(found ${available})
  list(FILTER found INCLUDE REGEX "/vega-${module}\\.min\\.js$")
  if(NOT found)
    message(FATAL_ERROR "vega-${module} is not in QUARRY_VEGA_DIR; install libjs-vega")
  endif()
  list(APPEND vega ${found})
endforeach()

quarry_library(charts COLD LINKS quarry::core quarry::proto nlohmann_json::nlohmann_json)
file(GLOB assets CONFIGURE_DEPENDS *.json *.js *.css)
quarry_embed(quarry_charts ChartAssets ${assets})
quarry_embed(quarry_charts VegaModules ${vega})
