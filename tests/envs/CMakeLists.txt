quarry_test(envs LINKS quarry::session)
