"""`python -m tractwise`."""

from tractwise.cli.main import main

main()
