"""A lot with the same counts every day, so that its forecast is known."""

from parkstill_server.base import clock
from parkstill_server.forecasts.grid import STEP
from tests.server.conftest import locate, post_counts


def text(at):
    return clock.moment(int(at)).isoformat()


def add_counted_lot(api, lot="lot", days=15):
    """Its 100 spaces hold 20 cars, and 3 more for each hour from noon UTC."""
    locate(api, lot)
    times = range(clock.now() - days * clock.DAY, clock.now(), STEP)
    post_counts(api, [(text(at), cars_at(at), 100) for at in [*times, clock.now()]], lot)


def cars_at(at):
    return round(20 + 3 * abs(at % clock.DAY / clock.HOUR - 12))
