quarry_test(text LINKS quarry::text)
