"""Query parameters that several routes take."""

from typing import Annotated

from fastapi import Depends, Query

from parkstill_server.base.fields import Id, Number, Order, Page

When = Annotated[
    str | None,
    Query(
        description="ISO 8601. With no offset, the lot's local time.",
        examples=["2026-03-02T08:00"],
    ),
]
Step = Annotated[str, Query(description="Seconds, or like 15m, 1h and 1d.")]
Threshold = Annotated[float, Query(ge=0, le=1, description="The rate above which it is full.")]
AFTER = "The last id of the previous page."
Ordered = Annotated[Order, Query(description="`after` is an id in either order.")]
Limit = Annotated[int, Query(ge=1, le=5000)]


async def _page(
    after: Annotated[Id | None, Query(description=AFTER)] = None, limit: Limit = 1000
) -> Page:
    return Page(after, limit)


async def _numbered_page(
    after: Annotated[Number | None, Query(description=AFTER)] = None, limit: Limit = 1000
) -> Page:
    return Page(after, limit)


Paged = Annotated[Page, Depends(_page)]
PagedByNumber = Annotated[Page, Depends(_numbered_page)]
