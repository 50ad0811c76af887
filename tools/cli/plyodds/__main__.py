"""The start of the `plyodds` command: Ctrl-C gives one line even while the rest is imported."""

import os
import signal


def main() -> None:
    usual = signal.getsignal(signal.SIGINT)
    if usual is signal.default_int_handler:
        signal.signal(signal.SIGINT, _stop)
    from plyodds.cli import main as command

    signal.signal(signal.SIGINT, usual)
    command.main()


def _stop(*_: object) -> None:
    """Nothing is open yet, and a half-imported library would turn an exception into its own."""
    os.write(2, b"Interrupted\n")
    os._exit(128 + signal.SIGINT)


if __name__ == "__main__":
    main()
