quarry_test(session LINKS quarry::session)
