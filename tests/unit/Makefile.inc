# Unit tests: one cmocka program for each file.
