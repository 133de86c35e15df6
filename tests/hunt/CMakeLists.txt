quarry_test(hunt LINKS quarry::session)
