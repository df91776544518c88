"""Lets `python -m pipeloom` stand for the `pipeloom` command."""

from pipeloom.cli.main import main

if __name__ == "__main__":
    main(prog_name="pipeloom")
