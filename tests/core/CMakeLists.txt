quarry_test(core LINKS quarry::core)
