quarry_folder_sources(sources *.cc)
quarry_benchmark(learning SOURCES ${sources} LINKS quarry::session absl::flags_parse)
