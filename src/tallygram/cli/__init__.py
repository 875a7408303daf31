"""The command: a thin shell over the library. Nothing heavy is imported until a command runs."""
