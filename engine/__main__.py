import gc


def main() -> None:
    # We build many small tables and no cycles. A command that talks to a server turns the collector on again.
    gc.set_threshold(100_000)
    gc.disable()
    from engine import cli  # only now, or the collector would run many times during the import

    try:
        cli.main()
    finally:
        gc.freeze()  # spares the exit a walk over everything that is left


if __name__ == "__main__":
    main()
