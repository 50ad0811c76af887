"""Errors whose message is written for the user, and shown without a traceback."""


class PlyoddsError(Exception):
    """A failure that the user can put right."""


class InputError(PlyoddsError):
    """A file, option or setting is wrong."""


class UnreachableError(PlyoddsError):
    """Kafka, Redis, a port or the journal cannot be used."""
