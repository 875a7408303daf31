import sys

if __name__ == "__main__":
    # `python -m` looks for modules in the current folder first, which may be a corpus with a tokenize.py in it.
    if not sys.flags.safe_path:
        del sys.path[0]
    from tallygram.cli.main import main

    main()
