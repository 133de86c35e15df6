quarry_test(store LINKS quarry::store)
