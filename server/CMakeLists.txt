quarry_add_subdirectories(.)
