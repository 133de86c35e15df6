if(NOT QUARRY_NETWORK)
  return()
endif()

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
quarry_library(web COLD LINKS quarry::http quarry::analysis quarry::session)
file(GLOB assets CONFIGURE_DEPENDS assets/*)
quarry_embed(quarry_web PageAssets ${assets})
