quarry_test(manager LINKS quarry::session)
