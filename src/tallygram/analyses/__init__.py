"""One declaration for each analysis: its options, its columns, its chart and how to run it.

The function, the command, the app's view and the reference all come from it. `--help` imports these
files, so each imports what is heavy inside its functions.
"""
