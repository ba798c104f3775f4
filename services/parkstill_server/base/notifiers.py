"""Sends a message by email or to chat, through Apprise. Nothing here quotes an address."""

import logging
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from apprise import NotifyBase

_TIMEOUT_SECONDS = 15


def open_notifier(address: str) -> NotifyBase:
    """Reads an address such as `mailtos://...` or `slack://...`, or raises `ValueError`."""
    import apprise  # Here, since it is slow to import and most servers have no channel.

    log = logging.getLogger("apprise")  # Its warnings may quote an address's secrets.
    log.handlers, log.propagate = [logging.NullHandler()], False
    asset = apprise.AppriseAsset(
        app_id="Parkstill",
        app_desc="Parkstill",
        # Or chat services would show Apprise's icons, fetched from its repository.
        image_url_mask="",
        image_url_logo="",
        http_redirects=False,
    )
    notifier = apprise.Apprise.instantiate(address, asset=asset)
    if notifier is None:
        raise ValueError("write its address like mailtos://user:password@host?to=name@example.org")
    notifier.overflow_mode = apprise.OverflowMode.SPLIT  # Chats refuse a long message.
    return notifier


def notify(address: str, title: str, body: str, is_warning: bool) -> bool:
    """Sends plain text, and tells whether the service took it."""
    import apprise

    kind = apprise.NotifyType.WARNING if is_warning else apprise.NotifyType.SUCCESS
    sender = apprise.Apprise(open_notifier(address))
    text = apprise.NotifyFormat.TEXT
    with sender.notify(body, title, kind, text, timeout=_TIMEOUT_SECONDS) as result:
        return bool(result)
