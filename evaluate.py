"""The same as `qg evaluate`; see --help."""

from qg.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main("evaluate"))
