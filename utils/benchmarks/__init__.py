"""The suites of utils/bench."""
