quarry_benchmark(hunters SOURCES trial.cc LINKS quarry::session)
