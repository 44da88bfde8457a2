"""The command line, derived from the jobs' signatures."""
