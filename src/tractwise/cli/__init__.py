"""The command line: options in, one library call, files out."""
