quarry_benchmark(fuzzyq SOURCES main.cc grids.cc catalog.cc LINKS quarry::session quarry_test_support)
