"""The same as `qg generate`; see --help."""

from qg.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main("generate"))
