"""One declaration for each model: the options of training, the kind of its file, and which methods are commands.

`--help` imports these files, so each imports what is heavy inside its methods.
"""
