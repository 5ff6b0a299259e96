# Built only by scripts/fuzz, since it needs clang.
EXTRA_PROGRAMS = tests/fuzz/fuzzer
tests_fuzz_fuzzer_SOURCES = tests/fuzz/fuzzer.c tests/fuzz/targets.c
tests_fuzz_fuzzer_LDFLAGS = -fsanitize=fuzzer
