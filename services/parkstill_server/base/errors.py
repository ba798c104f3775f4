"""The server's branch of the exception tree."""

from parkstill_core.errors import ParkstillError


class UnauthenticatedError(ParkstillError):
    pass


class ForbiddenError(ParkstillError):
    pass


class NotFoundError(ParkstillError):
    pass


class ConflictError(ParkstillError):
    pass


class BusyError(ParkstillError):
    """The server is too busy for a request that will work later."""


class TooManyFailuresError(ParkstillError):
    """So many sign-ins or tokens were wrong that someone may be guessing."""


class ProviderError(ParkstillError):
    """The OpenID Connect provider is out of reach, or does not answer as one."""


class StorageError(ParkstillError):
    """The store of frames and models is full or out of reach."""
