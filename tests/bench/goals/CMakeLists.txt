quarry_benchmark(goals SOURCES main.cc tank.cc LINKS quarry::session quarry_test_support)
