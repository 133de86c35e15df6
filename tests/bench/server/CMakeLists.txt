quarry_benchmark(server SOURCES server_bench.cc LINKS quarry::session)
