find_package(Iconv REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
quarry_library(text LINKS quarry::core Iconv::Iconv ${CSV_LIBRARY})
